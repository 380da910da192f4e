//! The simulated site, written as a real one would export it.

use std::fs;
use std::path::{Path, PathBuf};

use prefrank::simulate::{Event, Simulation};
use prefrank::{Error, Result};
use prefrank_io::{Frame, Output};

/// Also marks a folder whose files the demo may replace.
const NOTE: &str =
    "`prefrank demo` wrote this folder, and replaces its files when it is run again.\n";

pub struct Files {
    pub train: PathBuf,
    pub test: PathBuf,
    pub hotels: PathBuf,
    pub model: PathBuf,
}

impl Files {
    pub fn write(dir: &Path, past: &Simulation, future: &Simulation) -> Result<Self> {
        let paths = ["train.csv", "test.csv", "hotels.csv", "hotels.prefrank", "demo.txt"]
            .map(|name| dir.join(name));
        let [train, test, hotels, model, note] = paths.clone();
        let ours = fs::read(&note).is_ok_and(|text| text == NOTE.as_bytes());
        if let Some(taken) = paths.iter().find(|path| !ours && path.exists()) {
            return Err(Error::input(format!(
                "{} is not the demo's to replace; name another folder",
                taken.display()
            )));
        }
        prefrank::create_folder(dir)?;
        fs::write(&note, NOTE).map_err(Error::at(note))?;
        write_events(past, &train)?;
        write_events(future, &test)?;

        let table = past.items()?;
        let frame = table.columns().iter().fold(
            Frame::new().text("item", table.ids().iter()),
            |frame, column| {
                frame.text(
                    &column.name,
                    (0..table.ids().len()).map(|row| column.values.get(row).unwrap_or_default()),
                )
            },
        );
        Output::to_file(&hotels).write([Ok(frame)])?;
        Ok(Self { train, test, hotels, model })
    }
}

fn write_events(Simulation { hotels, events }: &Simulation, path: &Path) -> Result<()> {
    let [guests, lists] =
        [Event::guest_id, Event::list_id].map(|id| events.iter().map(id).collect::<Vec<_>>());
    let frame = Frame::new()
        .text("user", guests.iter().map(String::as_str))
        .integer("time", events.iter().map(|event| event.time))
        .text("list", lists.iter().map(String::as_str))
        .text("city", events.iter().map(|event| hotels[event.hotel].city))
        .integer("check_in", events.iter().map(|event| event.check_in))
        .text("party", events.iter().map(|event| event.party))
        .text("item", events.iter().map(|event| &*hotels[event.hotel].id))
        .integer("position", events.iter().map(|event| event.position.into()))
        .integer("price", events.iter().map(|event| event.price.into()))
        .text("event", events.iter().map(|event| event.name()));
    Output::to_file(path).write([Ok(frame)])
}
