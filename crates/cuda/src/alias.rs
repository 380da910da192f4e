//! Walker's alias table, built by Vose's method. `rand_distr` has one, but keeps its arrays
//! private.

/// For each place: of 2³² draws that fall on it how many stay, and where the others go.
pub(crate) fn table(weights: &[f32]) -> Vec<[u32; 2]> {
    let mean = weights.iter().map(|&weight| f64::from(weight)).sum::<f64>() / weights.len() as f64;
    let mut shares: Vec<f64> = weights.iter().map(|&weight| f64::from(weight) / mean).collect();
    let places = 0..weights.len() as u32;
    let mut table: Vec<[u32; 2]> = places.clone().map(|place| [0, place]).collect();
    let (mut light, mut heavy): (Vec<u32>, Vec<u32>) =
        places.partition(|&place| shares[place as usize] < 1.0);
    while let (Some(place), Some(&other)) = (light.pop(), heavy.last()) {
        let share = shares[place as usize];
        table[place as usize] = [(share * 2f64.powi(32)) as u32, other];
        shares[other as usize] -= 1.0 - share;
        if shares[other as usize] < 1.0 {
            light.extend(heavy.pop());
        }
    }
    table
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_place_gets_its_share_of_the_draws() {
        let weights = [0.1, 5.0, 0.0, 1.0, 2.5, 0.4, 1.0];
        let mut chances = [0.0; 7];
        for (place, [stay, other]) in super::table(&weights).into_iter().enumerate() {
            let stay = stay as f32 / 2f32.powi(32);
            chances[place] += stay / 7.0;
            chances[other as usize] += (1.0 - stay) / 7.0;
        }
        for (chance, weight) in chances.iter().zip(weights) {
            assert!((chance - weight / 10.0).abs() < 1e-6, "{chances:?}");
        }
    }
}
