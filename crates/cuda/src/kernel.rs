use std::collections::HashMap;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaFunction, DriverError};
use cudarc::nvrtc::Ptx;

pub(crate) struct Kernel {
    pub function: CudaFunction,
    /// The PTX type of each parameter.
    pub parameters: Vec<&'static str>,
}

impl Kernel {
    pub fn load_all(
        context: &Arc<CudaContext>,
        ptx: &'static str,
    ) -> Result<HashMap<&'static str, Self>, DriverError> {
        let module = context.load_module(Ptx::from_src(ptx))?;
        let load = |entry: &'static str| {
            let mut parts = entry.split(['(', ')']);
            let (name, list) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            let parameters = list.split(',').filter_map(|it| it.split_whitespace().nth(1));
            let function = module.load_function(name)?;
            Ok((name, Self { function, parameters: parameters.collect() }))
        };
        ptx.split(".entry ").skip(1).map(load).collect()
    }
}
