//! Factors on mini-batches: the host's side of `batch.cuh` and `product.cuh`.

use prefrank::Result;
use prefrank::device::{Batch, BatchJob, BatchTrainer, Softmax};

use crate::driver::Cuda;
use crate::graph::Smoother;
use crate::launch::{launch, warps};
use crate::memory::{Array, Pointer, Sets};

/// The rows and columns of a product that one block makes.
const SIDE: usize = 64;

pub(crate) struct Trainer<'g> {
    gpu: &'g Cuda,
    form: Form,
    seen: Sets,
    corrections: Option<Array<f32>>,
    /// What vectors are read from. With a graph, it is the smoothed form of the rows that learn.
    table: Array<f32>,
    graph: Option<(Smoother<'g>, Array<f32>)>,
    /// By row: the gradient and the λ since its last step, and Adagrad's accumulator.
    sums: Array<f32>,
    lambdas: Array<f32>,
    squares: Array<f32>,
    /// By row, the last batch that stepped it.
    stamps: Array<u32>,
    stamp: usize,
    /// By slot.
    vectors: Array<f32>,
    gradients: Array<f32>,
    scales: Array<f32>,
    /// By example.
    scores: Array<f32>,
    losses: Array<f32>,
    /// The latest batches' slots and candidates. Freeing them sooner would wait for the card.
    drawn: Option<Array<u32>>,
}

/// The numbers of a [`BatchJob`].
#[derive(Clone, Copy)]
struct Form {
    stride: usize,
    factors: usize,
    first_item: usize,
    lambdas: [f32; 3],
    cosine: bool,
    scale: f32,
    scales_items: bool,
    softmax: Option<Softmax>,
    shared: usize,
    own: usize,
    draws: usize,
}

/// Every group's matrix of some kind: the first one, the pitch of its lines, and the step to the
/// next.
#[derive(Clone, Copy)]
struct Matrices(Pointer, usize, usize);

impl<'g> Trainer<'g> {
    pub fn new(gpu: &'g Cuda, job: &BatchJob) -> Result<Self> {
        let &BatchJob { start, stride, factors, lambdas, scales_items, softmax, .. } = job;
        let &BatchJob { groups, share, shared, own, draws, .. } = job;
        let (rows, examples) = (start.len() / stride, groups * share);
        let slots = examples * (2 + own) + groups * shared;
        let (mut table, mut graph) = (gpu.upload(start)?, None);
        if let Some(edges) = job.graph {
            let learnt = std::mem::replace(&mut table, gpu.zeros(start.len())?);
            let smoother = Smoother::new(gpu, edges, stride)?;
            smoother.smooth(&learnt, &table)?;
            graph = Some((smoother, learnt));
        }
        Ok(Self {
            form: Form {
                first_item: job.seen.spans().len(),
                cosine: job.cosine_scale.is_some(),
                scale: job.cosine_scale.unwrap_or(1.0),
                stride,
                factors,
                lambdas,
                scales_items,
                softmax,
                shared,
                own,
                draws,
            },
            seen: gpu.upload_sets(job.seen)?,
            corrections: job.corrections.map(|values| gpu.upload(values)).transpose()?,
            sums: gpu.zeros(start.len())?,
            lambdas: gpu.zeros(rows)?,
            squares: gpu.zeros(rows)?,
            stamps: gpu.zeros(rows)?,
            stamp: 0,
            vectors: gpu.zeros(slots * stride)?,
            gradients: gpu.zeros(slots * stride)?,
            scales: gpu.zeros(slots)?,
            scores: gpu.zeros(examples * (shared + 1 + own))?,
            losses: gpu.zeros(examples)?,
            drawn: None,
            gpu,
            table,
            graph,
        })
    }

    /// Adds a batch's gradient to the rows' sums.
    fn add_gradient(&self, batch: &Batch, slots: Pointer, candidates: Pointer) -> Result<()> {
        let Self { gpu, seen, table, vectors, gradients, scales, scores, .. } = self;
        let Form { stride, factors, first_item, cosine, scale, scales_items, .. } = self.form;
        let Form { lambdas: [user, positive, negative], softmax, shared, own, draws, .. } =
            self.form;
        let Softmax { positive_in_sum, positive_weight } = softmax.unwrap_or_default();
        let (groups, share, count) = (batch.groups, batch.share, batch.slots.len());
        let (examples, length) = (groups * share, shared + 1 + own);
        let first_own = examples + groups * shared;
        let queries = |of: &Array<f32>| Matrices(of.at(0), stride, share * stride);
        let negatives =
            |of: &Array<f32>| Matrices(of.at(examples * stride), stride, shared * stride);
        let grads = Matrices(scores.at(0), length, share * length);
        let multiply = |(Matrices(a, a_pitch, a_step), a_turned): (Matrices, bool),
                        (Matrices(b, b_pitch, b_step), b_turned): (Matrices, bool),
                        (Matrices(c, c_pitch, c_step), adds): (Matrices, bool),
                        [rows, columns, terms]: [usize; 3]| {
            launch! { gpu, multiply[groups * rows.div_ceil(SIDE) * columns.div_ceil(SIDE)](
                a, a_pitch, a_step, a_turned, b, b_pitch, b_step, b_turned, c, c_pitch, c_step,
                rows, columns, terms, scale, adds,
            ) }
        };

        if draws > 0 {
            launch! { gpu, choose_hardest[warps(examples * own)](
                table, stride, factors, first_item, slots, examples, first_own, own,
                candidates, draws, seen.bounds, seen.values, cosine, scales_items,
            ) }?;
        }
        launch! { gpu, gather_slots[warps(count)](
            table, stride, factors, slots, count, examples, cosine, scales_items, vectors, scales,
        ) }?;
        if shared > 0 {
            let (a, b) = (queries(vectors), negatives(vectors));
            multiply((a, false), (b, false), (grads, false), [share, shared, stride])?;
        }
        launch! { gpu, hold_contests[warps(examples)](
            slots, examples, share, shared, first_own, own, first_item, seen.bounds, seen.values,
            self.corrections, vectors, stride, scale,
            softmax.is_some(), positive_in_sum, positive_weight, scores, gradients, self.losses,
        ) }?;
        if shared > 0 {
            let (b, c) = (negatives(vectors), queries(gradients));
            multiply((grads, false), (b, true), (c, true), [share, stride, shared])?;
            let (b, c) = (queries(vectors), negatives(gradients));
            multiply((grads, true), (b, true), (c, false), [shared, stride, share])?;
        }
        launch! { gpu, scatter_slots[warps(count)](
            slots, count, examples, first_own, own, vectors, scales, gradients, stride, factors,
            cosine, user, positive, negative, self.sums, self.lambdas,
        ) }
    }

    fn step(&mut self, batch: &Batch, slots: Pointer) -> Result<()> {
        // Rows start with the stamp 0, which no batch gets.
        self.stamp = self.stamp % u32::MAX as usize + 1;
        let Self { gpu, form, table, sums, lambdas, squares, stamps, stamp, .. } = &*self;
        let step = |slots: Option<Pointer>, count: usize, rows: &Array<f32>, sums: &Array<f32>| {
            let bounded = form.cosine && !form.scales_items;
            launch! { gpu, step_rows[warps(count)](
                slots, count, stamps, stamp, rows, sums, lambdas, squares,
                form.stride, batch.rate, bounded,
            ) }
        };
        match &self.graph {
            None => step(Some(slots), batch.slots.len(), table, sums),
            Some(_) if !batch.smooths => Ok(()),
            Some((smoother, learnt)) => {
                // `table` is about to be replaced, so it can hold the learnt rows' gradients
                // meanwhile.
                smoother.smooth(sums, table)?;
                step(None, squares.len(), learnt, table)?;
                smoother.smooth(learnt, table)?;
                self.sums.clear()
            }
        }
    }
}

impl BatchTrainer for Trainer<'_> {
    fn learn(&mut self, batches: &[Batch]) -> Result<()> {
        let parts = batches.iter().flat_map(|batch| [&batch.slots[..], &batch.candidates]);
        let numbers = parts.collect::<Vec<_>>().concat();
        self.drawn = None;
        let (drawn, mut at) = (self.gpu.upload(&numbers)?, 0);
        for batch in batches {
            let (slots, candidates) = (drawn.at(at), drawn.at(at + batch.slots.len()));
            self.add_gradient(batch, slots, candidates)?;
            self.step(batch, slots)?;
            at += batch.slots.len() + batch.candidates.len();
        }
        self.drawn = Some(drawn);
        Ok(())
    }

    fn take_loss(&mut self) -> Result<f64> {
        let losses = self.losses.read()?;
        self.losses.clear()?;
        Ok(losses.into_iter().map(f64::from).sum())
    }

    fn fetch(&self, into: &mut [f32]) -> Result<()> {
        self.table.read_into(into)
    }
}
