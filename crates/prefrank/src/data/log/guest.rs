//! The ids of guests: people of whom a log has only a session, a list or an order.

/// The id of the guest who has this `session`, `list` or `order`, as `role` says. The mark keeps it
/// from equalling a user's.
pub fn guest_id(role: &str, id: &str) -> String {
    format!("{role}:{id}")
}

/// The role and the id that [`guest_id`] made `user` of, unless it is no guest's.
pub fn as_guest(user: &str) -> Option<(&str, &str)> {
    user.split_once(':').filter(|(role, _)| matches!(*role, "session" | "list" | "order"))
}
