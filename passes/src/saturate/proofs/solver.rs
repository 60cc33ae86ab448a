//! One Z3 process, which answers many questions.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

/// Counts Z3's steps and not time, so that a verdict is the same on any machine.
const MAX_STEPS: u64 = 200_000_000;

pub(super) struct Solver {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> Self {
        let process = Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.expect("the proofs need z3; scripts/setup installs it");
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        Self { process, answers }
    }

    fn ask(&mut self, commands: &str) -> String {
        let input = self.process.stdin.as_mut().expect("it is piped");
        writeln!(input, "{commands} (echo \"done\")").expect("z3 is running");
        let lines = (&mut self.answers).lines().map(|line| line.expect("z3 writes text"));
        lines.take_while(|line| line != "done").collect::<Vec<_>>().join(" ")
    }

    /// Succeeds if nothing satisfies the assertions.
    pub fn refute(&mut self, assertions: &str) -> Result<(), String> {
        // After a `push`, a plain `check-sat` would use the incremental solver, which is much weaker.
        let check = "(check-sat-using (then (! simplify :som true) default))";
        let verdict = match self.ask(&format!("(set-option :rlimit {MAX_STEPS}) (push) {assertions} {check}")).as_str()
        {
            "unsat" => Ok(()),
            "sat" => Err(format!(
                "it fails for {}",
                self.ask("(get-model)").split_whitespace().collect::<Vec<_>>().join(" ")
            )),
            other => Err(format!("Z3 answers '{other}'")),
        };
        self.ask("(pop)");
        verdict
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
