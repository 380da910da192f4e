/// Adam (Kingma and Ba 2015), for dense parameters.
#[derive(Clone, Debug)]
pub(crate) struct Adam {
    moments: Vec<f32>,
    squares: Vec<f32>,
    pub steps: i32,
}

impl Adam {
    pub fn new(parameters: usize) -> Self {
        Self { moments: vec![0.0; parameters], squares: vec![0.0; parameters], steps: 0 }
    }

    /// For checkpoints, which keep the bits.
    pub fn state(&mut self) -> [&mut [f32]; 3] {
        let steps = bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.steps));
        [&mut self.moments, &mut self.squares, steps]
    }

    pub fn step(&mut self, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1;
        let rate = rate * (1.0 - 0.99f32.powi(self.steps)).sqrt() / (1.0 - 0.9f32.powi(self.steps));
        let state = self.moments.iter_mut().zip(&mut self.squares);
        for ((parameter, grad), (moment, square)) in parameters.iter_mut().zip(gradient).zip(state)
        {
            // The tiny terms keep an idle unit's state from sinking into slow subnormal numbers.
            *moment += 0.1 * (grad - *moment) + 1e-15;
            *square += 0.01 * (grad * grad - *square) + 1e-12;
            *parameter -= rate * *moment / square.sqrt();
        }
    }
}
