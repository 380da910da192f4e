//! The two kinds of training that a device does.

use super::Rows;
use crate::Result;

/// In place of a row's number: no row.
pub const NONE: u32 = u32::MAX;

/// BPR-MF by plain gradient steps, on triples that the device draws.
#[derive(Clone, Copy, Debug)]
pub struct TripleJob<'a> {
    /// Each user's positives.
    pub liked: Rows<'a, u32>,
    /// Beside them, how often each is drawn; absent where all are alike.
    pub weights: Option<&'a [f32]>,
    /// Each user's items that are no negatives, rising.
    pub seen: Rows<'a, u32>,
    /// The users' starting table, the items', and the items' biases.
    pub start: [&'a [f32]; 3],
    /// The length of a row.
    pub stride: usize,
    /// λ of the user, the positive and the negative.
    pub lambdas: [f32; 3],
}

/// A [`TripleJob`] on its device.
pub trait TripleTrainer {
    /// Learns from as many triples as there are positives, drawn by `key`. Returns the mean loss.
    fn epoch(&mut self, rate: f32, key: u64) -> Result<f32>;
    /// Copies out what [`TripleJob::start`] has become.
    fn fetch(&self, into: [&mut [f32]; 3]) -> Result<()>;
}

/// Factors that learn by Adagrad, with one accumulator a row.
#[derive(Clone, Copy, Debug)]
pub struct BatchJob<'a> {
    /// The users' starting rows, and then the items'.
    pub start: &'a [f32],
    /// The length of a row.
    pub stride: usize,
    /// How much of it is factors. Unless scores are cosines, an item's bias follows them.
    pub factors: usize,
    /// For each user, the items that are no negatives, rising. Items count from 0 here.
    pub seen: Rows<'a, u32>,
    /// λ of the user, the positive and the negative.
    pub lambdas: [f32; 3],
    /// With one, scores are cosines times it.
    pub cosine_scale: Option<f32>,
    /// Whether items' rows must be scaled to length 1. If not, cosines keep all rows within it.
    pub scales_items: bool,
    /// Without it, the loss is BPR's.
    pub softmax: Option<Softmax>,
    /// By item, what is taken off the score of a positive or a shared negative.
    pub corrections: Option<&'a [f32]>,
    /// With one, vectors are the rows smoothed over it.
    pub graph: Option<Graph<'a>>,
    /// The most groups in a batch.
    pub groups: usize,
    /// The most examples in a group.
    pub share: usize,
    /// The negatives that a group shares.
    pub shared: usize,
    /// The negatives that an example has to itself.
    pub own: usize,
    /// The candidates for each of those; 0 unless some are the hardest of several.
    pub draws: usize,
}

/// The form of a sampled softmax.
#[derive(Clone, Copy, Debug, Default)]
pub struct Softmax {
    /// Whether the positive is in the sum.
    pub positive_in_sum: bool,
    /// The weight of the positive's own term.
    pub positive_weight: f32,
}

/// LightGCN's smoothing: the mean of layers `0..=layers`.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    /// Each row's neighbours: a row, and the bits of its weight.
    pub edges: Rows<'a, [u32; 2]>,
    /// Steps over the graph.
    pub layers: usize,
}

/// What was drawn for one step of a [`BatchJob`].
#[derive(Clone, Debug)]
pub struct Batch {
    /// Its groups.
    pub groups: usize,
    /// The examples in each. The last group is filled up with [`NONE`].
    pub share: usize,
    /// Rows of the table: every example's user, then every group's shared negatives, then every
    /// example's positive and own negatives.
    pub slots: Vec<u32>,
    /// For each own negative, the rows whose best-scored unseen one takes its slot, filled up with
    /// [`NONE`]. One that stands alone takes it even if seen.
    pub candidates: Vec<u32>,
    /// The learning rate.
    pub rate: f32,
    /// Whether a graph's rows step now, by the gradients since they last did.
    pub smooths: bool,
}

/// A [`BatchJob`] on its device.
pub trait BatchTrainer: Send {
    /// Learns from the batches in turn. It may return before it has finished.
    fn learn(&mut self, batches: &[Batch]) -> Result<()>;
    /// The summed loss of the examples since the last call.
    fn take_loss(&mut self) -> Result<f64>;
    /// Copies out the table, smoothed if there is a graph.
    fn fetch(&self, into: &mut [f32]) -> Result<()>;
}
