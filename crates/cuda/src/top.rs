//! Top-k: the host's side of `top.cuh`.

use prefrank::Result;
use prefrank::device::{DeviceCatalogue, Items, NONE, Queries};

use crate::driver::Cuda;
use crate::launch::{launch, warps};
use crate::memory::Array;

/// The items or queries of a tile.
const TILE: usize = 128;
/// A tile's factors are padded to a multiple of this.
const SLICE: usize = 16;
/// Few queries fill a card by dividing the items into at most this many parts, of at least so many
/// tiles.
const MOST_PARTS: usize = 16;
const PART_TILES: usize = 4;
/// Among this many items of like promise, those of like length share a tile, which keeps its bound
/// tight.
const BAND: usize = 8 * TILE;
/// A tile's bound is raised by this share, which is more than rounding can add to a score.
const SLACK: f32 = 1e-3;

/// A catalogue on the card, with the items that could score highest in the first tiles.
pub(crate) struct Tiles<'g> {
    gpu: &'g Cuda,
    /// By item.
    vectors: Array<f32>,
    bias: Array<f32>,
    /// By place in the tiles.
    turned: Array<f32>,
    placed_bias: Array<f32>,
    order: Array<u32>,
    /// By tile: the highest bias and the longest vector.
    reaches: Array<[f32; 2]>,
    stride: usize,
    depth: usize,
}

impl<'g> Tiles<'g> {
    pub fn new(
        gpu: &'g Cuda,
        &Items { vectors, stride, bias, query_length }: &Items,
    ) -> Result<Self> {
        let length = |row: &[f32]| row.iter().map(|value| value * value).sum::<f32>().sqrt();
        let items = vectors.chunks(stride).zip(bias).zip(0u32..);
        let mut items: Vec<_> =
            items.map(|((row, &bias), item)| (item, bias, length(row))).collect();
        items.retain(|&(_, bias, _)| bias > f32::NEG_INFINITY);
        let promise = |&(_, bias, length): &(u32, f32, f32)| bias + query_length * length;
        items.sort_unstable_by(|a, b| promise(b).total_cmp(&promise(a)));
        items.chunks_mut(BAND).for_each(|band| band.sort_unstable_by(|a, b| b.2.total_cmp(&a.2)));
        let reach = |tile: &[(u32, f32, f32)]| {
            tile.iter().fold([f32::NEG_INFINITY, 0.0], |[highest, longest], &(_, bias, length)| {
                [highest.max(bias + SLACK * bias.abs()), f32::max(longest, length + SLACK * length)]
            })
        };
        let reaches: Vec<[f32; 2]> = items.chunks(TILE).map(reach).collect();

        let (count, depth) = (items.len(), stride.next_multiple_of(SLICE));
        items.resize(reaches.len() * TILE, (NONE, f32::NEG_INFINITY, 0.0));
        let (order, placed): (Vec<u32>, Vec<f32>) = items.iter().map(|it| (it.0, it.1)).unzip();
        let (vectors, order) = (gpu.upload(vectors)?, gpu.upload(&order)?);
        let turned = gpu.zeros(order.len() * depth)?;
        if count > 0 {
            launch! { gpu, turn_rows[reaches.len()](vectors, stride, order, count, depth, turned) }?;
        }
        Ok(Self {
            bias: gpu.upload(bias)?,
            placed_bias: gpu.upload(&placed)?,
            reaches: gpu.upload(&reaches)?,
            gpu,
            vectors,
            turned,
            order,
            stride,
            depth,
        })
    }
}

impl DeviceCatalogue for Tiles<'_> {
    fn top(&self, queries: &Queries, k: usize) -> Result<Vec<Vec<(u32, f32)>>> {
        let Self { gpu, stride, depth, reaches, .. } = self;
        let count = queries.vectors.len() / stride;
        let (vectors, tiles) = (gpu.upload(queries.vectors)?, count.div_ceil(TILE));
        let (specials, additions) =
            (gpu.upload_sets(queries.specials)?, gpu.upload(queries.additions)?);
        let (turned, lengths) = (gpu.zeros::<f32>(tiles * TILE * depth)?, gpu.zeros::<f32>(count)?);
        let parts = (gpu.resident_blocks("scan_items")? / tiles)
            .min(reaches.len() / PART_TILES)
            .clamp(1, MOST_PARTS);
        let lists = gpu.zeros::<[u32; 2]>(parts * count * k)?;
        launch! { gpu, turn_rows[tiles](vectors, stride, None::<u64>, count, depth, turned) }?;
        launch! { gpu, start_lists[warps(count)](
            vectors, count, self.vectors, self.bias, stride,
            specials.bounds, specials.values, additions, lists, k, parts, lengths,
        ) }?;
        let run = (gpu.launch_work / (tiles * TILE * TILE * depth)).max(1).next_multiple_of(parts);
        for from in (0..reaches.len()).step_by(run) {
            launch! { gpu, scan_items[tiles * parts](
                turned, lengths, count, self.turned, self.placed_bias, self.order,
                reaches, from, reaches.len().min(from + run), parts, depth,
                specials.bounds, specials.values, lists, k,
            ) }?;
        }
        let lists = lists.read()?;
        let merged = |query: usize| {
            let entries = lists
                .chunks(k)
                .skip(query)
                .step_by(count)
                .flatten()
                .filter(|&&[item, _]| item != NONE);
            let mut list: Vec<(u32, f32)> =
                entries.map(|&[item, score]| (item, f32::from_bits(score))).collect();
            // Adding zero makes -0 and 0 one score.
            list.sort_by(|a, b| (b.1 + 0.0).total_cmp(&(a.1 + 0.0)).then(a.0.cmp(&b.0)));
            list.truncate(k);
            list
        };
        Ok((0..count).map(merged).collect())
    }
}
