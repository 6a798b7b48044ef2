use super::Context;
use crate::explore::reply::Reply;
#[derive(Default)]
pub struct Memory;
pub fn add(
    context: &Context,
    _: &[String],
    _: [[f64; 2]; 2],
    _: &mut [downslope_plot::Panel],
    reply: &mut Reply,
) {
    let Memory = context.memory;
    reply.notes.push("This build cannot find extrema.".into());
}
