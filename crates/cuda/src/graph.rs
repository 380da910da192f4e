//! LightGCN's smoothing: the host's side of `graph.cuh`.

use prefrank::Result;
use prefrank::device::Graph;

use crate::driver::Cuda;
use crate::launch::{THREADS, launch, warps};
use crate::memory::Array;

/// The most edges that one warp sums.
const PIECE: usize = 128;

pub(crate) struct Smoother<'g> {
    gpu: &'g Cuda,
    /// Each piece's node, and where the pieces lie in `edges`.
    nodes: Array<u32>,
    bounds: Array<u64>,
    edges: Array<[u32; 2]>,
    spare: Array<f32>,
    layers: usize,
    stride: usize,
}

impl<'g> Smoother<'g> {
    pub fn new(gpu: &'g Cuda, Graph { edges, layers }: Graph, stride: usize) -> Result<Self> {
        let pieces = edges
            .spans()
            .zip(0u32..)
            .flat_map(|(span, node)| span.step_by(PIECE).map(move |start| (node, start as u64)));
        let (nodes, mut bounds): (Vec<u32>, Vec<u64>) = pieces.unzip();
        bounds.push(edges.values.len() as u64);
        Ok(Self {
            nodes: gpu.upload(&nodes)?,
            bounds: gpu.upload(&bounds)?,
            spare: gpu.zeros(edges.spans().len() * stride)?,
            edges: gpu.upload(edges.values)?,
            gpu,
            layers,
            stride,
        })
    }

    /// Writes the smoothed `source` over `target`, by Horner's rule.
    pub fn smooth(&self, source: &Array<f32>, target: &Array<f32>) -> Result<()> {
        let Self { gpu, nodes, bounds, edges, spare, layers, stride } = self;
        let (share, quads) = (1.0 / (layers + 1) as f32, source.len() / 4);
        let (mut inner, mut scale) = (source, share);
        for left in (0..*layers).rev() {
            let outer = if left % 2 == 0 { target } else { spare };
            launch! { gpu, scale_values[quads.div_ceil(THREADS)](source, quads, share, outer) }?;
            launch! { gpu, add_neighbours[warps(nodes.len())](
                nodes, bounds, nodes.len(), edges, inner, stride, scale, outer,
            ) }?;
            (inner, scale) = (outer, 1.0);
        }
        Ok(())
    }
}
