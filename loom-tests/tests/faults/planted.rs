//! The faults, as edits to the reference's source.

pub struct Fault {
    pub name: &'static str,
    /// Under `reference/src`.
    pub file: &'static str,
    /// Text that must occur exactly once, and what replaces it.
    pub edits: &'static [(&'static str, &'static str)],
    /// The test that must fail.
    pub model: &'static str,
    /// What it must print, so that a failure for another reason does not count.
    pub symptom: &'static str,
}

const WRITE_BACK: &str = "step.write_back(&mut frame.write().expect(NO_PANIC), pending)";
const EXECUTE: &str = "let output = execute(step, context, &input)?;";
const WRONG_OUTCOME: &str = "which is not among";

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "completion is signalled before the write-back",
        file: "run/scheduler.rs",
        edits: &[
            (
                "move || reporter.send((position, take_turn(&step, &frame, &context))).expect(NO_PANIC)",
                "move || {
                    let input = step.build_input(&context, &*frame.read().unwrap()).unwrap().unwrap();
                    let pending = step.execute_in_order(&context, &input).unwrap();
                    reporter.send((position, Turn { trace: Some(pending.trace.clone()), result: Ok(()) })).unwrap();
                    step.write_back(&mut frame.write().unwrap(), pending);
                }",
            ),
            // Joining a thread as soon as it reports would hide the early signal.
            (r#".expect("it was running").join().expect(NO_PANIC);"#, ";"),
        ],
        model: "ordering::a_reader_waits_for_the_writer_before_it",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "the lock is released in the middle of a write-back",
        file: "run/scheduler.rs",
        edits: &[(
            WRITE_BACK,
            "{
                let (mut first, mut rest) = (pending.clone(), pending);
                rest.output = Default::default();
                rest.output.added_items = std::mem::take(&mut first.output.added_items);
                step.write_back(&mut frame.write().unwrap(), first);
                step.write_back(&mut frame.write().unwrap(), rest)
            }",
        )],
        model: "write_back::a_reader_sees_all_of_a_write_back_or_none",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "a write-back goes to a copy that then replaces the frame",
        file: "run/scheduler.rs",
        edits: &[(
            WRITE_BACK,
            "{
                let mut copy = frame.read().unwrap().clone();
                let turn = step.write_back(&mut copy, pending);
                *frame.write().unwrap() = copy;
                turn
            }",
        )],
        model: "write_back::parallel_writes_to_one_item_are_all_kept",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "the write lock is held during Execute",
        file: "run/scheduler.rs",
        edits: &[(EXECUTE, "let _held = frame.write().unwrap(); let output = execute(step, context, &input)?;")],
        model: "ordering::independent_operators_can_wait_for_each_other",
        symptom: "deadlock",
    },
    Fault {
        name: "the read lock is held during Execute",
        file: "run/scheduler.rs",
        edits: &[(EXECUTE, "let _held = frame.read().unwrap(); let output = execute(step, context, &input)?;")],
        model: "ordering::independent_operators_can_wait_for_each_other",
        symptom: "deadlock",
    },
    Fault {
        name: "a failure is returned while other operators run",
        file: "run/scheduler.rs",
        // Loom fails on unread messages, so a thread reads them. There is one to spare only at the first report.
        edits: &[(
            "turns.ready.clear();",
            "if trace.iter().flatten().count() == 1 {
                let Turns { running, reports, .. } = turns;
                sync::spawn(move || running.keys().for_each(|_| drop(reports.recv()))).unwrap();
                return Execution::new(Err(failure.unwrap()), trace);
            }
            turns.ready.clear();",
        )],
        model: "failure::nothing_runs_after_a_failed_execute_returns",
        symptom: "an operator ran after execute returned",
    },
    Fault {
        name: "Close does not wait for requests",
        file: "run/engine.rs",
        edits: &[(
            "let closed = self.closed.read().expect(NO_PANIC);",
            "let closed = &{ let guard = self.closed.read().unwrap(); *guard };",
        )],
        model: "closing::close_never_runs_under_a_request",
        symptom: "was not closed after its request",
    },
    Fault {
        name: "Close tests its flag and sets it in two steps",
        file: "run/engine.rs",
        edits: &[(
            "let mut closed = self.closed.write().expect(NO_PANIC);",
            "let mut closed = Box::new(*self.closed.read().unwrap());
            let mut guard = self.closed.write().unwrap();
            *guard = true;",
        )],
        model: "closing::close_runs_once_when_close_races_with_close",
        symptom: "was not closed exactly once",
    },
    Fault {
        name: "a reload looks for a shutdown and swaps engines in two steps",
        file: "run/host.rs",
        edits: &[(
            "if let Some(current) = self.current.write().expect(NO_PANIC).as_mut() {",
            "let serving = self.current.read().unwrap().is_some();
            if serving {
                let mut guard = self.current.write().unwrap();
                let Some(current) = guard.as_mut() else { *guard = Some(engine); return Ok(()) };",
        )],
        model: "closing::close_runs_once_when_shutdown_races_with_reload",
        symptom: "was not closed exactly once",
    },
];
