//! `--where`, under seeded random conditions.

use prefrank::{Error, Fit, Model, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::world::*;

type Test = fn(&f64, &f64) -> bool;

fn passing(model: &Model, condition: String) -> prefrank::Result<usize> {
    let request = Request { k: 1000, conditions: vec![condition], ..Request::default() };
    Ok(model.ask(&request)?.recommend(&["nobody"])[0].entries.len())
}

#[test]
fn a_condition_picks_its_items_or_is_refused() {
    let prices = table(&catalogue(), "price", |item| camp(item).to_string());
    let log = log(&camps(40).0);
    let model = Fit::new(&log).items(prices).settings(scorer("cosine")).run().unwrap();
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };

    let typed = |condition| {
        prop_assert!(matches!(passing(&model, condition), Ok(_) | Err(Error::Usage(_))));
        Ok(())
    };
    let noise = "(price)?( |[<>=!]{1,2}|['\"|é,.-]|[0-9]|1e999|nan|price){0,6}";
    TestRunner::new(config.clone()).run(&noise, typed).unwrap();

    let compared = |(halves, space): (i32, String)| {
        let bound = f64::from(halves) / 2.0;
        let tests: [(&str, Test); 6] = [
            ("<", f64::lt),
            ("<=", f64::le),
            (">", f64::gt),
            (">=", f64::ge),
            ("=", f64::eq),
            ("!=", f64::ne),
        ];
        for (sign, test) in tests {
            let camps = (0..CAMPS).filter(|&price| test(&(price as f64), &bound)).count();
            let found = passing(&model, format!("price{space}{sign}{space}{bound:.1}")).unwrap();
            prop_assert_eq!(found, camps * CAMP_ITEMS);
        }
        Ok(())
    };
    TestRunner::new(config).run(&(-2..20, " ?"), compared).unwrap();
}
