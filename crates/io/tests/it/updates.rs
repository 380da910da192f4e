//! An update reads as the fit did, or is refused.

use prefrank::{Fit, Model};
use prefrank_io::IdReader;

use super::*;

fn fitted(roles: &str, text: &str) -> Model {
    Fit::new(&read_with(&reader(roles, "{}"), text).unwrap().log).run().unwrap()
}

#[test]
fn a_lost_column_is_refused_unless_it_is_waived() {
    for (roles, [column, cell], today, setting) in [
        ("{}", ["event", "buy"], "user,item,evt\nu,a,dislike", "`event_col`"),
        ("{}", ["kind", "buy"], "user,item\nu,a", "`event_col`"),
        ("{}", ["rating", "5"], "user,item\nu,a", "`grade_col`"),
        ("{}", ["qty", "1"], "user,item,n\nu,a,-1", "`quantity_col`"),
        ("{}", ["time", "1"], "user,item,when\nu,a,2", "`time_col`"),
        ("{}", ["clicked", "1"], "user,item\nu,a", "`grade_cols`"),
        ("{}", ["session", "s"], "who,session,item\nu,s,a", "`user_col`"),
        (r#"{"weight_col": "n"}"#, ["n", "2"], "user,item\nu,a", "`weight_col`"),
        (r#"{"item_col": "code"}"#, ["code", "c"], "user,item,cd\nu,a,c", "`item_col`"),
    ] {
        let model = fitted(roles, &format!("user,item,{column}\nu,a,{cell}\n"));
        assert_refused(read_with(&LogReader::new().for_update(&model), today), &[setting]);
    }
    let model = fitted("{}", "user,item,time,event\nu,a,1,buy\n");
    let waived = reader(r#"{"event_col": "none"}"#, "{}");
    assert_eq!(read_with(&waived.for_update(&model), "user,item\nu,b\n").unwrap().log.len(), 1);
}

#[test]
fn ratings_keep_the_fits_scale() {
    let model = fitted(r#"{"grade_col": "note"}"#, "user,item,note\nu,a,5\nu,b,1\nv,a,4\n");
    let update = |cell| {
        read_with(&LogReader::new().for_update(&model), format!("user,item,note\nv,b,{cell}"))
    };
    assert_eq!(update(2).unwrap().log.grades, Some(vec![0.0]));
    assert_refused(update(9), &["line 2", "off the scale"]);
}

#[test]
fn uuids_find_the_users_that_a_model_holds_without_dashes() {
    let bare = typed::UUID.replace('-', "");
    let model = fitted("{}", &format!("user,item\n{bare},a\n"));
    let log = read_with(&LogReader::new().for_update(&model), typed::warehouse_file()).unwrap().log;
    assert_eq!((cells(&log.users), cells(&log.items)), (vec![&*bare], vec![typed::UUID]));
    let gone =
        IdReader::users(&model, None).read(Folder::new().file("ids", typed::warehouse_file()));
    assert_eq!(gone.unwrap(), [bare]);
}
