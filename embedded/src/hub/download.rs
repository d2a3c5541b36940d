//! One file from the hub, resumed if it was interrupted, and checked against its hash.

use super::{Hub, is_hex, make_parent, unwritable};
use crate::error::{Error, fatal};
use crate::hash;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::header::{ACCEPT_ENCODING, LOCATION, RANGE};
use reqwest::{Client, Method, Response, StatusCode, Url, redirect};
use ring::digest;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::Path;
use tokio::runtime::Runtime;

const MOST_REDIRECTS: usize = 10;
/// Smaller files come too quickly to be worth a word.
const WORTH_TELLING: u64 = 10_000_000;

/// What the hub says of a file.
pub struct Listing {
    /// SHA-256 for a large file, and git's SHA-1 for a small one.
    pub hash: String,
    pub commit: Option<String>,
    size: Option<u64>,
}

pub struct Remote<'a> {
    hub: &'a Hub,
    url: Url,
    title: String,
    client: Client,
    runtime: Runtime,
}

impl<'a> Remote<'a> {
    pub fn new(hub: &'a Hub, url: Url, title: String) -> Result<Self, Error> {
        // rustls deprecates ring for its lack of post-quantum key exchange, but the other provider
        // is a large C library to build. An error means that a provider is installed already.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let unready = |cause: &dyn Display| fatal(format!("cannot download {title}: {cause}"));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let client = Client::builder()
            .user_agent(concat!("roledrift/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(hub.patience)
            .read_timeout(hub.patience)
            .build();
        let runtime = runtime.map_err(|cause| unready(&cause))?;
        let client = client.map_err(|cause| unready(&cause))?;
        Ok(Remote { hub, url, title, client, runtime })
    }

    /// `None` if the hub has no such file.
    pub fn describe(&self) -> Result<Option<Listing>, Error> {
        let response = self.runtime.block_on(self.send(Method::HEAD, 0))?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        self.accept(&response)?;
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let tag = header("x-linked-etag").or(header("etag")).unwrap_or_default();
        let hash = tag.trim_start_matches("W/").trim_matches('"').to_lowercase();
        if !is_hex(&hash, 64) && !is_hex(&hash, 40) {
            return Err(self.failed("the server gave no hash to check it against"));
        }
        let own_size = header("content-length").filter(|_| response.status().is_success());
        let size = header("x-linked-size").or(own_size).and_then(|size| size.parse().ok());
        Ok(Some(Listing { hash, size, commit: header("x-repo-commit").map(str::to_owned) }))
    }

    /// Creates `blob`, whole and verified, or not at all. The caller holds its lock.
    pub fn download(&self, listing: &Listing, blob: &Path) -> Result<(), Error> {
        let partial = blob.with_extension("incomplete");
        let on_disk = |cause| unwritable(&partial, cause);
        make_parent(&partial).map_err(on_disk)?;
        self.runtime.block_on(self.receive(listing, &partial))?;
        if !is_whole(&partial, listing).map_err(on_disk)? {
            fs::remove_file(&partial).map_err(on_disk)?;
            return Err(self.failed("what arrived does not match its hash, and was deleted"));
        }
        fs::rename(&partial, blob).map_err(on_disk)
    }

    async fn receive(&self, listing: &Listing, partial: &Path) -> Result<(), Error> {
        let on_disk = |cause| unwritable(partial, cause);
        let held = fs::metadata(partial).map_or(0, |metadata| metadata.len());
        let held = if listing.size.is_some_and(|size| held < size) { held } else { 0 };
        let mut response = self.send(Method::GET, held).await?;
        self.accept(&response)?;
        let resumed = response.status() == StatusCode::PARTIAL_CONTENT;
        let file = if resumed {
            File::options().append(true).open(partial)
        } else {
            File::create(partial)
        };
        let mut file = file.map_err(on_disk)?;
        let progress = self.progress(listing.size.unwrap_or(0), if resumed { held } else { 0 });
        while let Some(bytes) = response.chunk().await.map_err(|cause| self.lost(cause))? {
            file.write_all(&bytes).map_err(on_disk)?;
            progress.inc(bytes.len() as u64);
            if listing.size.is_some_and(|size| progress.position() > size) {
                break;
            }
        }
        file.sync_all().map_err(on_disk)
    }

    /// Follows redirects itself: the token must not leave the hub, and a large file's hash
    /// is on the redirect to its storage.
    async fn send(&self, method: Method, from: u64) -> Result<Response, Error> {
        let mut url = self.url.clone();
        for _ in 0..MOST_REDIRECTS {
            let mut request = self
                .client
                .request(method.clone(), url.clone())
                .header(ACCEPT_ENCODING, "identity");
            if let Some(token) = &self.hub.token
                && url.origin() == self.hub.endpoint.origin()
            {
                request = request.bearer_auth(token);
            }
            if from > 0 {
                request = request.header(RANGE, format!("bytes={from}-"));
            }
            let response = request.send().await.map_err(|cause| self.lost(cause))?;
            let headers = response.headers();
            let described = method == Method::HEAD && headers.contains_key("x-linked-etag");
            match headers.get(LOCATION).and_then(|next| url.join(next.to_str().ok()?).ok()) {
                Some(next) if response.status().is_redirection() && !described => url = next,
                _ => return Ok(response),
            }
        }
        Err(self.failed("too many redirects"))
    }

    fn accept(&self, response: &Response) -> Result<(), Error> {
        let status = response.status();
        let refused = || self.failed(format!("the hub answered {status}"));
        match status.as_u16() {
            401 | 403 => Err(refused()
                .remedy("check the name in `model`; for a private or gated model, set HF_TOKEN")),
            400.. => Err(refused()),
            _ => Ok(()),
        }
    }

    fn progress(&self, size: u64, held: u64) -> ProgressBar {
        if size < WORTH_TELLING {
            return ProgressBar::hidden().with_position(held);
        }
        let message = format!("downloading {} ({:.0} MB, once)", self.title, size as f64 / 1e6);
        if !io::stderr().is_terminal() {
            eprintln!("{message}");
            return ProgressBar::hidden().with_position(held);
        }
        let style =
            ProgressStyle::with_template("{msg}\n{wide_bar} {decimal_bytes_per_sec}, {eta} left");
        ProgressBar::new(size)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message(message)
            .with_position(held)
            .with_finish(ProgressFinish::AndClear)
    }

    fn lost(&self, error: reqwest::Error) -> Error {
        // A storage URL is signed, so it stays out of the message.
        let error = error.without_url();
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        self.failed(causes.last().unwrap_or(&error))
    }

    fn failed(&self, why: impl Display) -> Error {
        let host = self.hub.endpoint.host_str().unwrap_or_default();
        fatal(format!("cannot download {} from {host}: {why}", self.title))
            .remedy("run the command again; or set HF_ENDPOINT to a mirror, or `model` to a folder")
    }
}

fn is_whole(file: &Path, listing: &Listing) -> io::Result<bool> {
    let size = fs::metadata(file)?.len();
    let mut hasher = digest::Context::new(&digest::SHA256);
    if is_hex(&listing.hash, 40) {
        hasher = digest::Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
        hasher.update(format!("blob {size}\0").as_bytes());
    }
    let mut reader = BufReader::with_capacity(1 << 20, File::open(file)?);
    while let block @ [_, ..] = reader.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        reader.consume(length);
    }
    Ok(hash::hex(hasher.finish()) == listing.hash
        && listing.size.is_none_or(|listed| listed == size))
}
