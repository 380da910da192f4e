use super::Settings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lambdas {
    pub user: f32,
    pub positive: f32,
    pub negative: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub epochs: u32,
    pub learning_rate: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub factors: usize,
    pub lambdas: Lambdas,
    pub schedule: Schedule,
}

impl Recipe {
    pub fn new(settings: &Settings) -> Self {
        let reg = |own: Option<f32>| own.or(settings.reg).unwrap_or(0.005);
        Self {
            factors: settings.factors.unwrap_or(64),
            lambdas: Lambdas {
                user: reg(settings.reg_user),
                positive: reg(settings.reg_positive),
                negative: reg(settings.reg_negative),
            },
            schedule: Schedule {
                epochs: settings.epochs.unwrap_or(300),
                learning_rate: settings.learning_rate.unwrap_or(0.1),
            },
        }
    }
}
