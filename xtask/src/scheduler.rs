//! Runs a graph of tasks concurrently, each in its own process, and reports their results and durations.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// How long to wait for output after a task exits. A daemon that it started may keep the pipe open.
const OUTPUT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Task {
    pub name: &'static str,
    /// Tasks that must succeed first. If one does not, this task is skipped.
    pub requires: &'static [&'static str],
    /// Tasks that must end first, with any result, if they run at all.
    pub after: &'static [&'static str],
    /// Whether to use only the processor time that the other tasks leave idle.
    pub is_low_priority: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Passed,
    Failed,
    Skipped,
}

struct Outcome {
    status: Status,
    start_time: Duration,
    duration: Duration,
}

/// Runs the command that `create_command` returns for each task. Fails at the end if any task did not pass.
pub fn run_tasks(tasks: &[&Task], create_command: impl Fn(&Task) -> Command + Sync) -> Result<()> {
    let outcomes = collect_outcomes(tasks, |task| {
        run_with_prefix(task.name, create_command(task)).unwrap_or_else(|error| {
            println!("[{}] cannot start: {error}", task.name);
            false
        })
    });
    println!("\n{:<22}{:<9}{:>7}{:>10}", "Task", "Result", "Start", "Duration");
    for (task, Outcome { status, start_time, duration }) in tasks.iter().zip(&outcomes) {
        let (status, start_time, duration) = (format!("{status:?}"), format_time(*start_time), format_time(*duration));
        println!("{:<22}{status:<9}{start_time:>7}{duration:>10}", task.name);
    }
    let failure_count = outcomes.iter().filter(|outcome| outcome.status != Status::Passed).count();
    ensure!(failure_count == 0, "{failure_count} of {} tasks did not pass", tasks.len());
    Ok(())
}

/// `run` returns whether the task passed.
fn collect_outcomes(tasks: &[&Task], run: impl Fn(&Task) -> bool + Sync) -> Vec<Outcome> {
    let run_start = Instant::now();
    let statuses = Vec::from_iter(tasks.iter().map(|_| OnceLock::new()));
    let schedule = |index: usize| {
        let task = tasks[index];
        // A task waits only for earlier tasks, so there are no cycles.
        let wait_for = |name: &&str| Some(*statuses[tasks[..index].iter().position(|it| it.name == *name)?].wait());
        task.after.iter().for_each(|name| _ = wait_for(name));
        let can_run = task.requires.iter().all(|name| wait_for(name) == Some(Status::Passed));
        let start_time = run_start.elapsed();
        let status = match can_run.then(|| run(task)) {
            Some(true) => Status::Passed,
            Some(false) => Status::Failed,
            None => Status::Skipped,
        };
        let duration = run_start.elapsed() - start_time;
        println!("[{}] {status:?} after {}", task.name, format_time(duration));
        statuses[index].get_or_init(|| status);
        Outcome { status, start_time, duration }
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..tasks.len()).map(|index| scope.spawn(move || schedule(index))));
        threads.into_iter().map(|thread| thread.join().expect("a scheduler thread panicked")).collect()
    })
}

/// Prints each line of `command`'s output after `[name]`, and returns whether it succeeded.
fn run_with_prefix(name: &'static str, mut command: Command) -> io::Result<bool> {
    let (reader, writer) = io::pipe()?;
    let mut process = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // `command` holds the pipe's write end.
    drop(command);
    let (sender, end_of_output) = mpsc::channel();
    thread::spawn(move || {
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            println!("[{name}] {}", String::from_utf8_lossy(&line));
        }
        sender.send(())
    });
    let status = process.wait()?;
    _ = end_of_output.recv_timeout(OUTPUT_TIMEOUT);
    Ok(status.success())
}

fn format_time(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_skips_only_the_tasks_that_require_it() {
        let create_task = |name, requires, after| Task { name, requires, after, is_low_priority: false };
        let tasks = [
            create_task("build", &[], &[]),
            create_task("test", &["build"], &[]),
            create_task("report", &["test"], &[]),
            create_task("lint", &[], &["build", "unselected"]),
        ];
        let outcomes = collect_outcomes(&tasks.each_ref(), |task| task.name != "build");
        let statuses = Vec::from_iter(outcomes.iter().map(|outcome| outcome.status));
        assert_eq!(statuses, [Status::Failed, Status::Skipped, Status::Skipped, Status::Passed]);
        assert!(outcomes[3].start_time >= outcomes[0].start_time + outcomes[0].duration);
    }
}
