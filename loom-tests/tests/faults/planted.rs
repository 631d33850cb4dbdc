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

const WRITE_BACK: &str = "step.write_back(frame.write().expect(NO_PANIC).as_mut(), output)";
const EXECUTE: &str = "let output = execute(step, context, &input)?;";
const WRONG_OUTCOME: &str = "which is not among";

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "completion is signalled before the write-back",
        file: "scheduler.rs",
        edits: &[
            (
                "move || report.send((position, take_turn(&step, &frame, &context))).expect(NO_PANIC);",
                "move || {
                    let input = step.build_input(&context, frame.read().unwrap().as_ref()).unwrap().unwrap();
                    let output = execute(&step, &context, &input).unwrap();
                    let Pending { output, trace } = step.accept(input, output).unwrap();
                    report.send((position, (Some(trace), Ok(())))).unwrap();
                    step.write_back(frame.write().unwrap().as_mut(), output).unwrap();
                };",
            ),
            // Joining a thread as soon as it reports would hide the early signal, so the joins move to the end.
            ("let mut failure = None;", "let (mut failure, mut reported) = (None, Vec::new());"),
            (
                r#"running.remove(&position).expect("it was running").join().expect(NO_PANIC);"#,
                "reported.extend(running.remove(&position));",
            ),
            ("let result = failure", "for thread in reported { thread.join().unwrap(); } let result = failure"),
        ],
        model: "ordering::a_reader_waits_for_the_writer_before_it",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "the lock is released in the middle of a write-back",
        file: "scheduler.rs",
        edits: &[(
            WRITE_BACK,
            "{
                let mut output = output;
                let rest = OperatorOutput { added_items: std::mem::take(&mut output.added_items), ..<_>::default() };
                [output, rest].into_iter().try_for_each(|part| step.write_back(frame.write().unwrap().as_mut(), part))
            }",
        )],
        model: "write_back::a_reader_sees_all_of_a_write_back_or_none",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "a write-back goes to a copy that then replaces the frame",
        file: "scheduler.rs",
        edits: &[(
            WRITE_BACK,
            "{
                let mut copy = frame.read().unwrap().duplicate();
                step.write_back(copy.as_mut(), output).map(|()| *frame.write().unwrap() = copy)
            }",
        )],
        model: "write_back::parallel_writes_to_one_item_are_all_kept",
        symptom: WRONG_OUTCOME,
    },
    Fault {
        name: "the write lock is held during Execute",
        file: "scheduler.rs",
        edits: &[(EXECUTE, "let _held = frame.write().unwrap(); let output = execute(step, context, &input)?;")],
        model: "ordering::independent_operators_can_wait_for_each_other",
        symptom: "deadlock",
    },
    Fault {
        name: "the read lock is held during Execute",
        file: "scheduler.rs",
        edits: &[(EXECUTE, "let _held = frame.read().unwrap(); let output = execute(step, context, &input)?;")],
        model: "ordering::independent_operators_can_wait_for_each_other",
        symptom: "deadlock",
    },
    Fault {
        name: "a failure is returned while other operators run",
        file: "scheduler.rs",
        // Loom fails on unread messages, so a thread reads them. There is one to spare only at the first report.
        edits: &[(
            "ready.clear();",
            "if trace.iter().all(Option::is_none) {
                thread::spawn(move || running.keys().for_each(|_| drop(reports.recv())));
                return Execution::new(Err(failure.unwrap()), trace);
            }
            ready.clear();",
        )],
        model: "failure::nothing_runs_after_a_failed_execute_returns",
        symptom: "an operator ran after execute returned",
    },
    Fault {
        name: "Close does not wait for requests",
        file: "engine.rs",
        edits: &[(
            "let closed = self.closed.read().expect(NO_PANIC);",
            "let closed = &{ let guard = self.closed.read().unwrap(); *guard };",
        )],
        model: "closing::close_never_runs_under_a_request",
        symptom: "was not closed after its request",
    },
    Fault {
        name: "Close tests its flag and sets it in two steps",
        file: "engine.rs",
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
        file: "lifecycle.rs",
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
