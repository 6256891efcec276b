//! Kafka's consumers.
//!
//! A poll loop has no call that stands for a record, so the time from one poll to the next is
//! divided up. It begins as one request for the whole batch. If the application iterates over the
//! records, that request becomes the first record's, and each further record begins another. The
//! last lasts until the next poll. So the mean cost of a record is right even where the loop only
//! collects them, and works on them afterwards.

use tracecast_trace::{RequestName, TextId};

use super::entry_points::{self, LONGEST_NAME};
use super::{Call, under_way};
use crate::instrument::classes;
use crate::jvm::{Env, Getter, Object};
use crate::record::{CallDepth, Name, Polled, Recorder, texts, thread};

static TOPIC: Getter = Getter::new(&[(c"topic", c"()Ljava/lang/String;")]);

pub fn begin_poll(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    if recorder.notes.records.is_some() {
        recorder.end_segment();
    }
    entry_points::leave_answered_request(recorder);
    if recorder.is_recording() { call.plain(recorder) } else { call.claim(CallDepth::NONE) }
}

pub fn polled(recorder: &mut Recorder, call: &Call<'_>, records: &Object) {
    static COUNT: Getter = Getter::new(&[(c"count", c"()I")]);
    let count = COUNT.int(call.env, records).and_then(|count| u32::try_from(count).ok());
    if let Some(count) = count.filter(|&count| count > 0 && !recorder.is_recording())
        && !is_called_by_spring(call.env)
        && !under_way::is_in_earlier_request(call.env)
        && let Some(name) = batch_name(call.env, records)
        && let Some(poll) = call.method()
    {
        begin(recorder, call, name, Polled { poll, count, taken: 0 });
    }
}

/// A second pass over the records begins nothing.
pub fn next(recorder: &mut Recorder, call: &Call<'_>, record: &Object) {
    let Some(before) = recorder.notes.records.filter(|it| it.taken < it.count) else { return };
    let records = Polled { taken: before.taken + 1, ..before };
    recorder.begin_agent_work();
    let Some(topic) = TOPIC.text(call.env, record, LONGEST_NAME) else { return };
    let name = texts::NAMES.id(&format!("kafka {topic}"));
    if before.taken > 0 {
        recorder.end_segment();
        begin(recorder, call, name, records);
    } else if let Some(request) = recorder.request() {
        request.state.lock().name = Name::Known(RequestName::Text(name));
        recorder.notes.records = Some(records);
    }
}

fn begin(recorder: &mut Recorder, call: &Call<'_>, name: TextId, records: Polled) {
    let root = records.poll;
    thread::start_named_request(recorder, call.env, Name::Known(RequestName::Text(name)), root);
    if recorder.is_recording() {
        (recorder.notes.left_open, recorder.notes.records) = (true, Some(records));
    }
}

pub fn batch(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    entry_points::enter(recorder, call, call.first.and_then(|it| batch_name(call.env, it)))
}

/// Its container has a call for each record or batch, and passes over the records for other ends.
fn is_called_by_spring(env: Env<'_>) -> bool {
    let mut callers = env.tools().calling_classes(env).filter_map(|it| classes::facts(env, &it));
    callers.any(|class| class.name.starts_with("org.springframework.kafka.listener."))
}

fn batch_name(env: Env<'_>, records: &Object) -> Option<TextId> {
    const MOST_PARTITIONS: usize = 1000;
    static PARTITIONS: Getter = Getter::new(&[(c"partitions", c"()Ljava/util/Set;")]);
    let mut topics = Vec::new();
    env.for_each_element(&*PARTITIONS.object(env, records)?, MOST_PARTITIONS, |partition| {
        topics.extend(TOPIC.text(env, partition, LONGEST_NAME));
    });
    topics.dedup();
    let topic = if let [only] = &topics[..] { only } else { "(several topics)" };
    Some(texts::NAMES.id(&format!("kafka {topic} (batch)")))
}
