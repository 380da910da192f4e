//! Cuts the catalogue into cells of items that score alike, by k-means.

use rayon::prelude::*;

use crate::math::{Csr, Item};
use crate::retrieve::quantized::{CELL_ITEMS, Rescaling};
use crate::retrieve::{Panels, TopK, scan};
use crate::score::{Blend, Query};

/// Items are clustered within bands of like reach, so that the few long vectors, which fill most
/// lists, get cells of their own. Each band is twice the last, up to a size that bounds the work.
const FIRST_BAND: usize = 1 << 13;
const WIDEST_BAND: usize = 1 << 16;
const MEAN_CELL: usize = 80;
const ROUNDS: usize = 3;

/// The members of each cell, and end to end each cell's mean bias, mean factors and radius.
pub(super) fn cells(blend: &Blend, rescaling: &Rescaling) -> (Csr<Item>, Vec<f32>) {
    let (order, unit) = (rescaling.by_upper_bound(blend), bias_unit(rescaling));
    let point = |&item: &Item| {
        let mut vector = vec![0.0; 1 + rescaling.width()];
        vector[0] = rescaling.item(blend, item, &mut vector[1..]) / unit;
        (Query { vector, additions: Vec::new() }, TopK::new(1))
    };
    let (mut members, mut centroids) = (Csr::default(), Vec::new());
    let (mut rest, mut size) = (&order[..], FIRST_BAND);
    while let Some(band) = rest.split_off(..size.min(rest.len())).filter(|band| !band.is_empty()) {
        let mut points: Vec<Point> = band.par_iter().map(point).collect();
        for cell in clusters(&mut points).rows().flat_map(|row| row.chunks(CELL_ITEMS)) {
            members.push(cell.iter().map(|&at| band[at]));
            let mut centre = mean(&points, cell);
            let square = |&at: &usize| {
                points[at].0.vector.iter().zip(&centre).map(|(a, b)| (a - b).powi(2)).sum()
            };
            let radius = cell.iter().map(square).fold(0.0, f32::max).sqrt();
            centre[0] *= unit;
            centroids.extend(centre.into_iter().chain([radius]));
        }
        size = (2 * size).min(WIDEST_BAND);
    }
    (members, centroids)
}

/// A bias is one more factor, for which every query has this typical value.
pub(super) fn bias_unit(rescaling: &Rescaling) -> f32 {
    rescaling.typical_length / (rescaling.width() as f32).sqrt()
}

/// An item's vector, and room for its nearest centre.
type Point = (Query, TopK);

/// Lloyd's rounds, from evenly spaced points.
fn clusters(points: &mut [Point]) -> Csr<usize> {
    let mut clusters: Csr<usize> = (0..points.len()).step_by(MEAN_CELL).map(|at| [at]).collect();
    for _ in 0..ROUNDS {
        let filled = clusters.rows().filter(|cluster| !cluster.is_empty());
        let centres: Vec<Vec<f32>> = filled.map(|cluster| mean(points, cluster)).collect();
        // The nearest centre has the highest x·c − |c|²/2.
        let panels = Panels::new(centres.len(), centres[0].len(), |at| {
            let square: f32 = centres[at].iter().map(|value| value * value).sum();
            std::iter::once(-square / 2.0).chain(centres[at].iter().copied())
        });
        points.par_chunks_mut(scan::BATCH).for_each(|points| scan::scan(&panels, None, points));
        let nearest = |(at, (_, top)): (usize, &mut Point)| {
            let best = std::mem::replace(top, TopK::new(1)).finish().next();
            (best.map_or(0, |best| best.0 as usize), at)
        };
        let nearest: Vec<_> = points.iter_mut().enumerate().map(nearest).collect();
        clusters = Csr::group(centres.len(), nearest.into_iter());
    }
    clusters
}

fn mean(points: &[Point], members: &[usize]) -> Vec<f32> {
    let (mut mean, share) = (vec![0.0; points[0].0.vector.len()], (members.len() as f32).recip());
    for &at in members {
        mean.iter_mut().zip(&points[at].0.vector).for_each(|(sum, value)| *sum += share * value);
    }
    mean
}
