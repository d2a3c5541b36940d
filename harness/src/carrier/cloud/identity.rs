//! A cloud's credentials, found where its own tools look for them, and renewed as they expire.

use crate::carrier::http::{Sign, install_crypto};
use crate::carrier::{CallError, Fault};
use crate::error::{Error, Result};
use crate::role::hash;
use futures_util::future::BoxFuture;
use reqsign_aws_v4 as aws;
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::{Context, OsEnv, Signer, SigningCredential};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_google as google;
use reqsign_http_send_reqwest::ReqwestHttpSend;
use reqwest::header::HeaderMap;
use reqwest::{Client, Url};
use std::sync::OnceLock;
use std::time::Duration;

/// Off a cloud's own machines, the last place to look never answers.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Identity<K: SigningCredential> {
    signer: Signer<K>,
    cloud: &'static str,
    remedy: &'static str,
    /// AWS signs the body too, by its hash in this header.
    hash_header: Option<&'static str>,
    /// Kept so that the calls in flight do not each repeat a search that failed.
    failure: OnceLock<String>,
}

pub fn aws(region: &str) -> Result<Identity<aws::Credential>> {
    // Every service but S3 signs a path that is encoded twice, and a model's id holds a colon.
    let signer = aws::RequestSigner::new("bedrock", region)
        .with_percent_encoding_mode(aws::PercentEncodingMode::Double);
    Ok(Identity {
        signer: Signer::new(context()?, aws::DefaultCredentialProvider::new(), signer),
        cloud: "AWS",
        remedy: "set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        hash_header: Some("x-amz-content-sha256"),
        failure: OnceLock::new(),
    })
}

pub fn google() -> Result<Identity<google::Credential>> {
    let signer = google::RequestSigner::new("aiplatform")
        .with_scope("https://www.googleapis.com/auth/cloud-platform");
    Ok(Identity {
        signer: Signer::new(context()?, google::DefaultCredentialProvider::new(), signer),
        cloud: "Google Cloud",
        remedy: "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS",
        hash_header: None,
        failure: OnceLock::new(),
    })
}

fn context() -> Result<Context> {
    install_crypto();
    let client = Client::builder().connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT).build();
    let client = client.map_err(|cause| {
        Error::unfinished(format!("cannot set up a connection for credentials: {cause}"))
            .remedy("install the system's CA certificates, or set SSL_CERT_FILE")
    })?;
    Ok(Context::new()
        .with_env(OsEnv)
        .with_file_read(TokioFileRead)
        .with_command_execute(TokioCommandExecute)
        .with_http_send(ReqwestHttpSend::new(client))
        .with_crypto(RustCryptoProvider::new()))
}

impl<K: SigningCredential> Identity<K> {
    async fn signed(&self, url: &Url, body: &[u8]) -> Result<HeaderMap, String> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let mut request = hyper::Request::post(url.as_str());
        if let Some(header) = self.hash_header {
            request = request.header(header, hash::of_bytes(body));
        }
        let (mut head, ()) = request.body(()).map_err(|cause| cause.to_string())?.into_parts();
        match self.signer.sign(&mut head, None).await {
            Ok(()) => Ok(head.headers),
            Err(cause) => Err(self.failure.get_or_init(|| cause.to_string()).clone()),
        }
    }
}

impl<K: SigningCredential> Sign for Identity<K> {
    fn headers<'a>(
        &'a self,
        url: &'a Url,
        body: &'a [u8],
    ) -> BoxFuture<'a, Result<HeaderMap, CallError>> {
        Box::pin(async move {
            self.signed(url, body).await.map_err(|cause| {
                let message = format!("found no usable credentials for {}: {cause}", self.cloud);
                CallError::new(Fault::Fatal, message).remedy(self.remedy)
            })
        })
    }
}
