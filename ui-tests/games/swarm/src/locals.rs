use super::*;

type Count<'s> = Local<'s, u32>;

pub fn aliased(
    mut count: Count, //~ TP010
    mut last: Local<u32>, //~ TP010
) {
    *count += *last;
    *last = *count;
}

pub fn buffers(
    mut lists: Local<(Vec<u8>, Vec<u8>)>,
    mut inner: Local<Vec<u8>>,
    mut taken: Local<Vec<u8>>,
    mut stack: Local<Vec<u8>>,
    mut sum: Local<u8>,
    mut query: Local<Option<QueryState<&'static Boss>>>,
    unwritten: Local<u8>,
) {
    lists.0.clear();
    *sum = *unwritten;
    for index in 0..3 {
        inner.clear();
        inner.push(index);
        taken.push(index);
        stack.push(index);
    }
    while let Some(top) = stack.pop() {
        *sum += top;
    }
    drop(std::mem::take(&mut *taken));
    *query = query.take();
}

pub fn shared(mut frames: Local<u32>, session: Res<Session>) {
    *frames += 1;
    if session.is_host() {
        println!("{}", *frames);
    }
}
