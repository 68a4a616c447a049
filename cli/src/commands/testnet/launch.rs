//! Starting a testnet's supervisor, in the foreground or detached.

use std::fs::File;
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{thread, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};
use tamandua_testnet::{Options, Supervisor, Testnet, TestnetError};

use super::status;
use crate::context::{Context, own_binary, stop_flag};
use crate::failure::{Failure, OrFail, Result};
use crate::output;

const POLL: Duration = Duration::from_millis(50);
const POLLS_PER_REFRESH: usize = 20;

pub(super) fn launch(context: &Context, options: &Options, has_services: bool, detach: bool) -> Result<()> {
    let spinner = output::spinner("preparing the genesis");
    let testnet = Testnet::prepare(&context.home, options)?;
    drop(spinner);
    let run = if detach { detached } else { foreground };
    run(context, &testnet, has_services)
}

fn wait_until_ready(testnet: &Testnet, has_services: bool, stop: &AtomicBool) -> Result<(), TestnetError> {
    let spinner = output::spinner("starting the nodes");
    testnet.wait_until_ready(stop)?;
    if has_services {
        spinner.set_message("starting the services");
        testnet.start_services(stop)?;
    }
    Ok(())
}

fn announce(context: &Context, testnet: &Testnet, next: &str) -> Result<()> {
    let line = format!("{} is ready: a wallet has verified a block. {next}", testnet.chain().id);
    if context.json {
        output::note(&line);
    } else {
        output::text(&line)?;
    }
    Ok(())
}

fn foreground(context: &Context, testnet: &Testnet, has_services: bool) -> Result<()> {
    let (stop, supervisor) = (stop_flag()?, Supervisor::start(&context.home, &own_binary()?)?);
    thread::scope(|scope| {
        let supervising = scope.spawn(|| supervisor.run(&stop));
        let result = (|| {
            wait_until_ready(testnet, has_services, &stop)?;
            announce(context, testnet, "Ctrl-C stops it.")?;
            let live = ProgressBar::new_spinner()
                .with_style(ProgressStyle::with_template("{msg}").expect("the template is valid"));
            if context.json || live.is_hidden() {
                status::print(context, testnet)?;
            }
            for poll in (0..).take_while(|_| !supervising.is_finished()) {
                if poll % POLLS_PER_REFRESH == 0 && !live.is_hidden() {
                    live.set_message(testnet.status().map_or_else(
                        |error| output::printable(&error.to_string()),
                        |status| status::text(&status),
                    ));
                }
                thread::sleep(POLL);
            }
            Ok(())
        })();
        stop.store(true, Ordering::Relaxed);
        result
    })
}

fn detached(context: &Context, testnet: &Testnet, has_services: bool) -> Result<()> {
    let (stop, log) = (stop_flag()?, testnet.supervisor_log());
    let mut supervisor = process::Command::new(own_binary()?)
        .args(["testnet", "supervise", "--home"])
        .arg(&context.home)
        .env_remove("TAMANDUA_PASSPHRASE")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log).or_fail(format!("cannot create {}", log.display()))?)
        .spawn()
        .or_fail("cannot start the supervisor")?;
    while testnet.status()?.supervisor_pid != Some(supervisor.id()) {
        if supervisor.try_wait()?.is_some() {
            return Err(Failure::failed(format!(
                "the supervisor ended: {}",
                std::fs::read_to_string(&log)?.trim()
            )));
        }
        thread::sleep(POLL);
    }
    if let Err(error) = wait_until_ready(testnet, has_services, &stop) {
        testnet.down()?;
        return Err(error.into());
    }
    status::print(context, testnet)?;
    announce(context, testnet, "`tamandua testnet down` stops it.")?;
    Ok(())
}

pub(super) fn supervise(context: &Context) -> Result<()> {
    // A session of its own, so that closing the terminal does not stop the testnet.
    rustix::process::setsid().or_fail("cannot detach")?;
    let stop = stop_flag()?;
    Supervisor::start(&context.home, &own_binary()?)?.run(&stop);
    Ok(())
}
