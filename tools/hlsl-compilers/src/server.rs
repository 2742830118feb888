//! The client of `server.c`, which describes the protocol.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::install::Installation;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub type Request<'a> = [&'a [u8]; 5];
pub type Response = [Vec<u8>; 4];

pub struct Server {
    process: Child,
    requests: ChildStdin,
    responses: Receiver<Response>,
}

impl Server {
    pub fn start(installation: &Installation) -> Result<Self> {
        let mut process = installation.create_server_command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let requests = process.stdin.take().expect("stdin is piped");
        let mut output = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let (sender, responses) = channel();
        std::thread::spawn(move || {
            while let Ok(response) = read_response(&mut output)
                && sender.send(response).is_ok()
            {}
        });
        Ok(Self { process, requests, responses })
    }

    /// After an error the server is unusable.
    pub fn send_request(&mut self, request: Request, timeout: Duration) -> Result<Response> {
        for field in request {
            self.requests.write_all(&u32::try_from(field.len())?.to_le_bytes())?;
            self.requests.write_all(field)?;
        }
        // Wine's services may inherit the pipe, so a crash does not always close it.
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            if let Ok(response) = self.responses.recv_timeout(POLL_INTERVAL) {
                return Ok(response);
            }
            if let Some(status) = self.process.try_wait()? {
                bail!("the compiler crashed ({status})");
            }
        }
        bail!("the compiler timed out after {} s", timeout.as_secs_f32())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn read_response(stream: &mut impl Read) -> io::Result<Response> {
    let mut response = Response::default();
    for field in &mut response {
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        field.resize(u32::from_le_bytes(length) as usize, 0);
        stream.read_exact(field)?;
    }
    Ok(response)
}
