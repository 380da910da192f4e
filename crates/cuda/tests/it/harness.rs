use std::sync::{LazyLock, Mutex};

use libloading::Library;
use prefrank::device::Device;
use prefrank::log::{Attribute, Columns};
use prefrank::{AttributeTable, Fit, Log, Model, Observer, Progress, Settings};
use prefrank_cuda::Cuda;
use serde_json::Value;

/// The mock, where there is no driver. Once loaded, it answers to the driver's name.
static MOCK: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: neither library does anything on loading but set itself up.
    unsafe {
        let load = || Library::new(super::mock::FOLDER.join("libcuda.so")).unwrap();
        (!cudarc::driver::sys::is_culib_present()).then(load)
    }
});

/// The machine's card, or a mock one for each PTX file.
pub fn cards() -> Vec<Cuda> {
    let Some(mock) = &*MOCK else { return vec![Cuda::open().unwrap()] };
    // SAFETY: this is its signature in driver.cpp.
    let choose = unsafe { mock.get::<extern "C" fn(std::ffi::c_long)>("mock_capability") }.unwrap();
    let card = |capability| {
        choose(capability);
        Cuda::open().unwrap()
    };
    vec![card(75), card(90)]
}

pub fn card() -> Cuda {
    cards().remove(0)
}

/// An even number from 0 to 1 that depends on nothing but `at`.
pub fn noise(at: usize) -> f32 {
    let mut hasher = std::hash::DefaultHasher::new();
    std::hash::Hash::hash(&at, &mut hasher);
    (std::hash::Hasher::finish(&hasher) >> 40) as f32 / (1 << 24) as f32
}

/// Users `u0..` with `each` events among the items `i0..` of their own parity. Low numbers are
/// popular, and all have `i0`. If `graded`, some events were only shown, some disliked, and weights
/// differ.
pub fn camps(users: usize, items: usize, each: usize, graded: bool) -> Log {
    let rows = 0..users * each;
    let item = |row: usize| match row % each {
        0 => 0,
        _ => (noise(row).powi(2) * (items / 2) as f32) as usize * 2 + row / each % 2,
    };
    let grade = |row: usize| [1.0, 1.0, 0.0, 2.0, 1.0, -1.0, 1.0][row % 7];
    Log::new(Columns {
        users: rows.clone().map(|row| format!("u{}", row / each)).collect(),
        items: rows.clone().map(|row| format!("i{}", item(row))).collect(),
        grades: graded.then(|| rows.clone().map(grade).collect()),
        weights: graded.then(|| rows.clone().map(|row| 1.0 + (row % 3) as f32).collect()),
        sessions: graded.then(|| rows.map(|row| format!("s{}", row / each)).collect()),
        ..Columns::default()
    })
    .unwrap()
}

/// The items `i0..`, each of one of three kinds.
pub fn kinds(items: usize) -> AttributeTable {
    let values = (0..items).map(|item| ["a", "b", "c"][item % 3]).collect();
    let ids = (0..items).map(|item| format!("i{item}")).collect();
    AttributeTable::new(&ids, vec![Attribute { name: "kind".into(), values }]).unwrap()
}

#[derive(Default)]
struct Reports(Mutex<Vec<Progress>>);

impl Observer for Reports {
    fn progress(&self, progress: &Progress) {
        self.0.lock().unwrap().push(progress.clone());
    }
}

pub struct Fitted {
    pub model: Model,
    pub reports: Vec<Progress>,
}

impl Fitted {
    /// There is no validation unless `settings` ask for it.
    pub fn new(fit: &Fit, settings: &Value, device: Option<&dyn Device>) -> Self {
        let (mut settings, reports) = (settings.clone(), Reports::default());
        settings.as_object_mut().unwrap().entry("validation").or_insert("none".into());
        let fit = fit.clone().settings(serde_json::from_value(settings).unwrap());
        let model = fit.observer(&reports).device(device).run().unwrap();
        let mut reports = reports.0.into_inner().unwrap();
        reports
            .retain(|report| ["mf", "lightgcn"].iter().any(|name| report.stage.starts_with(name)));
        assert!(reports.iter().all(|report| report.stage.contains("GPU") == device.is_some()));
        Self { model, reports }
    }

    pub fn losses(&self) -> Vec<f32> {
        self.reports.iter().filter_map(|report| report.loss).collect()
    }

    /// The same settings, losses and numbers, to rounding.
    #[track_caller]
    pub fn assert_near(&self, other: &Self) {
        // The figures on validation are among the numbers.
        let [settings, others] =
            [self, other].map(|it| Settings { validated: None, ..it.model.settings().clone() });
        assert_eq!(settings, others);
        let [ours, theirs] = [self, other].map(|fitted| {
            let vectors = fitted.model.vectors().unwrap();
            let figures = fitted.reports.iter().filter_map(|report| report.validation).collect();
            let kept = fitted.model.settings().validated.iter();
            let kept = kept.flat_map(|it| [it.model, it.popularity].into_iter().chain(it.trending));
            [fitted.losses(), figures, kept.collect(), vectors.users, vectors.items, vectors.bias]
        });
        for (part, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
            assert_eq!(ours.len(), theirs.len());
            for (a, b) in ours.iter().zip(theirs) {
                assert!((a - b).abs() < 2e-3 * (1.0 + b.abs()), "{settings}, part {part}: {a} {b}");
            }
        }
    }
}
