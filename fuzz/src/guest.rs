//! Kernels for AArch64, which run in a process of their own under `qemu-user`.
//!
//! `prelude/guest.c` maps each buffer at the address that it has here, so pointers mean the same on both
//! sides.

use std::io::{Read, Write};
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use bytemuck::{bytes_of_mut, cast_slice};

use crate::input::Input;
use crate::memory::Fenced;
use crate::runner::{Report, View};

pub const SOURCE: (&str, &str) = ("guest.c", include_str!("../prelude/guest.c"));

pub struct Guest(Child);

impl Guest {
    pub fn start(program: &Path, entry: &str) -> Result<Self> {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.args(["-L", "/usr/aarch64-linux-gnu"]).arg(path::absolute(program)?).arg(entry);
        Ok(Self(
            qemu.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run qemu-aarch64")?,
        ))
    }

    /// Returns the report, and what [`Fenced::take`] would for each buffer.
    pub fn call(
        &mut self,
        input: &Input,
        views: &[View],
        buffers: &[Fenced],
        tables: &[Fenced],
    ) -> Result<(Report, Vec<Vec<u8>>)> {
        let mut message = Vec::new();
        for list in [cast_slice(&input.params), cast_slice(&input.scalars), cast_slice::<_, u8>(views)] {
            message.extend(list.len().to_le_bytes().iter().chain(list));
        }
        message.extend((buffers.len() + tables.len()).to_le_bytes());
        for fenced in buffers.iter().chain(tables) {
            let (address, contents) = fenced.image();
            message.extend(cast_slice::<_, u8>(&[address, contents.len(), fenced.is_writable().into()]));
            message.extend(contents);
        }
        let Child { stdin: Some(requests), stdout: Some(replies), .. } = &mut self.0 else {
            unreachable!("both streams are pipes")
        };
        requests.write_all(&message)?;

        let mut report = Report::default();
        replies.read_exact(bytes_of_mut(&mut report)).context("the kernel has crashed")?;
        let receive = |fenced: &Fenced| {
            let mut contents = vec![0; if fenced.is_writable() { fenced.image().1.len() } else { 0 }];
            replies.read_exact(&mut contents).map(|()| contents)
        };
        Ok((report, buffers.iter().map(receive).collect::<Result<_, _>>()?))
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.wait();
    }
}
