//! What shops' logs have: quantities, returns, guests and events that were delivered twice.

use super::*;

fn units(log: &Log) -> Vec<f32> {
    (0..log.len()).map(|row| log.quantity(row)).collect()
}

#[test]
fn quantities_are_found_by_name_and_are_no_weights() {
    let text = "user,item,Lineitem quantity\nu,a,2\nu,a,-2\nu,b,a few\nu,c,\nu,d,\"-1,200\"\n";
    let log = read(text);
    assert_eq!((units(&log), &log.weights), (vec![2.0, -2.0, 1.0, 1.0, -1200.0], &None));
    let named = reader(r#"{"quantity_col": "3"}"#, "{}");
    assert_refused(read_with(&named, text), &["line 4", "\"a few\""]);

    let both = reader(r#"{"weight_col": "qty"}"#, "{}");
    let log = read_with(&both, "user,item,qty\nu,a,2\nu,a,-1\n").unwrap().log;
    assert_eq!((units(&log), &log.weights), (vec![2.0, -1.0], &Some(vec![2.0, -1.0])));

    let log = read("user,item,event,qty\nu,a,view,0\nu,a,buy,2\nu,a,refund,-2\n");
    assert_eq!((units(&log), &log.grades), (vec![1.0, 2.0, -2.0], &Some(vec![1.0, 3.0, -1.0])));
}

#[test]
fn only_some_files_need_have_quantities_and_event_ids() {
    let folder = Folder::new();
    let bare = folder.file("bare.csv", "user,item\nu,a\n");
    let full = folder.file("full.csv", "user,item,qty,event_id\nu,a,-1,e\n");
    let log = LogReader::new().read_files(&[&bare, &full, &bare]).unwrap().log;
    assert_eq!(units(&log), [1.0, -1.0, 1.0]);
    assert!(matches!(log.event_ids.as_deref(), Some([0, 1..=u64::MAX, 0])));
}

#[test]
fn event_ids_are_taken_only_where_each_is_one_event() {
    let ids = read("user,item,messageId\nu,a,7\nu,a,7.0\nu,a,8\nu,b,\n").event_ids.clone().unwrap();
    assert!(ids[0] == ids[1] && ids[0] != ids[2] && ids[0] != 0 && ids[3] == 0);
    assert_eq!(read("user,item,id,order_id\nu,a,1,1\n").event_ids, None);
    assert_eq!(read("user,item,event_id\nu,a,gig\nv,a,gig\n").event_ids, None);
    let tickets = reader(r#"{"item_col": "event_id"}"#, "{}");
    assert_eq!(read_with(&tickets, "user,event_id\nu,gig\n").unwrap().log.event_ids, None);
}

#[test]
fn an_invoice_stands_in_for_a_guest_and_is_no_session() {
    let log = read("InvoiceNo,StockCode,CustomerID\n1,a,7.0\n2,a,\n2,b,\n");
    assert_eq!((cells(&log.users), &log.sessions), (vec!["7", "order:2", "order:2"], &None));
    assert_eq!(cells(&read("order_id,product_id\n1,a\n2,a\n").users), ["1", "2"]);
}

#[test]
fn cut_stages_are_told_from_low_ratings() {
    let cut = reader(r#"{"min_grade": 3}"#, "{}");
    let stages = read_with(&cut, "user,item,event\nu,a,view\nu,a,buy\n").unwrap().log;
    let ratings = read_with(&cut, "user,item,rating\nu,a,1\nu,b,5\n").unwrap().log;
    assert_eq!(
        [stages.rated, stages.staged, ratings.rated, ratings.staged],
        [true, true, true, false]
    );
}
