//! Builds a log of result pages, fits it with settings and an item table, and ranks a new page.
//!
//! `cargo run -p prefrank --example result_pages`

use prefrank::log::{Attribute, Columns, Labels};
use prefrank::settings::Effort;
use prefrank::{AttributeTable, Fit, Log, Result, Settings};

const HOTELS: usize = 12;
/// Times are microseconds since 1970.
const HOUR: i64 = 3_600_000_000;

struct Row {
    page: usize,
    hotel: usize,
    /// 0 is shown and passed over, 1 a click and 3 a booking.
    grade: f32,
}

fn has_pool(hotel: usize) -> bool {
    hotel.is_multiple_of(3)
}

fn log(rows: &[Row]) -> Result<Log> {
    let ids = |id: fn(&Row) -> String| rows.iter().map(id).collect::<Labels>();
    Log::new(Columns {
        users: ids(|row| format!("guest-{}", row.page % 40)),
        items: ids(|row| format!("hotel-{}", row.hotel)),
        lists: Some(ids(|row| format!("page-{}", row.page))),
        times: Some(rows.iter().map(|row| row.page as i64 * HOUR).collect()),
        grades: Some(rows.iter().map(|row| row.grade).collect()),
        ..Columns::default()
    })
}

fn main() -> Result<()> {
    // Each page shows three hotels, and its guest clicks or books the one with a pool.
    let page = |page: usize| {
        (page..page + 3).map(move |hotel| {
            let grade = if has_pool(hotel) { [1.0, 3.0][page % 2] } else { 0.0 };
            Row { page, hotel: hotel % HOTELS, grade }
        })
    };
    let past = log(&(0..200).flat_map(page).collect::<Vec<_>>())?;

    let hotels: Labels = (0..HOTELS).map(|hotel| format!("hotel-{hotel}")).collect();
    let pools = (0..HOTELS).map(|hotel| has_pool(hotel).to_string()).collect();
    let table =
        AttributeTable::new(&hotels, vec![Attribute { name: "pool".into(), values: pools }])?;

    let settings = Settings { effort: Some(Effort::Quick), seed: Some(7), ..Settings::default() };
    let model = Fit::new(&past).settings(settings).items(table).run()?;

    let shown = log(&[4, 6, 8].map(|hotel| Row { page: 200, hotel, grade: 0.0 }))?;
    let ranked = model.rank(&shown)?.lists.remove(0).entries;
    for entry in &ranked {
        println!("{} scores {:.2}", entry.id, entry.score);
    }
    assert_eq!(ranked[0].id, "hotel-6");
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
