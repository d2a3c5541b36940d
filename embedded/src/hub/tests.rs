use super::*;
use crate::hash;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const BODY: &str = "hello world\n";
/// `git hash-object` of `BODY`.
const GIT_HASH: &str = "3b18e512dba79e4c8300dd08aeb37f8e728b8dad";

struct Server {
    url: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(answer: impl Fn(&str) -> String + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let head = head.join("\n").to_lowercase();
                seen.lock().unwrap().push(head.clone());
                let _ = stream.write_all(answer(&head).as_bytes());
            }
        });
        Server { url, requests }
    }

    fn count(&self, text: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|head| head.contains(text)).count()
    }

    fn snapshot(&self, home: &Path, revision: &str, offline: bool) -> Result<Snapshot, Error> {
        let variable = |name: &str| match name {
            "HF_HOME" => Some(home.display().to_string()),
            "HF_ENDPOINT" => Some(self.url.clone()),
            "HF_TOKEN" => Some("sesame".into()),
            "HF_HUB_OFFLINE" => Some(offline.to_string()),
            _ => None,
        };
        Hub::from_env(variable)?.snapshot("owner/model", revision)
    }

    fn fetch(&self, home: &Path) -> Result<String, Error> {
        let path = self.snapshot(home, COMMIT, false)?.fetch("file")?.unwrap();
        Ok(fs::read_to_string(path).unwrap())
    }
}

fn response(request: &str, status: &str, headers: &str, length: usize, body: &str) -> String {
    let body = if request.starts_with("head") { "" } else { body };
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

/// Promises `BODY`, and sends `body`.
fn file(request: &str, hash: &str, body: &str) -> String {
    let headers = format!("etag: \"{hash}\"\r\nx-repo-commit: {COMMIT}\r\n");
    response(request, "200 OK", &headers, BODY.len(), body)
}

#[test]
fn a_file_is_downloaded_once_into_the_usual_layout() {
    let (home, hub) =
        (tempfile::tempdir().unwrap(), Server::start(|head| file(head, GIT_HASH, BODY)));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(hub.fetch(home.path()).unwrap(), BODY));
        }
    });
    assert_eq!(hub.count(&format!("get /owner/model/resolve/{COMMIT}/file ")), 1);
    let folder = home.path().join("hub/models--owner--model");
    assert!(folder.join("blobs").join(GIT_HASH).is_file());
    assert!(folder.join("snapshots").join(COMMIT).join("file").is_file());
    let calls = hub.count("");
    assert_eq!((hub.fetch(home.path()).unwrap().as_str(), hub.count("")), (BODY, calls));
}

#[test]
fn an_interrupted_download_is_not_used_and_is_resumed() {
    let hub = Server::start(|head| match head.contains("range: bytes=5-") {
        true => response(head, "206 Partial Content", "", BODY.len() - 5, &BODY[5..]),
        false => file(head, &hash::of_bytes(BODY), &BODY[..5]),
    });
    let home = tempfile::tempdir().unwrap();
    assert!(hub.fetch(home.path()).unwrap_err().message.contains("cannot download file"));
    assert_eq!(hub.snapshot(home.path(), COMMIT, false).unwrap().cached("file"), None);
    assert_eq!(hub.fetch(home.path()).unwrap(), BODY);
}

#[test]
fn a_corrupt_download_is_deleted() {
    for hash in [hash::of_bytes(BODY), GIT_HASH.into()] {
        let hub = Server::start(move |head| file(head, &hash, "jello world\n"));
        let home = tempfile::tempdir().unwrap();
        assert!(hub.fetch(home.path()).unwrap_err().message.contains("does not match its hash"));
        let blobs = home.path().join("hub/models--owner--model/blobs");
        assert_eq!(fs::read_dir(blobs).unwrap().count(), 0);
    }
}

#[test]
fn the_token_does_not_follow_a_redirect_to_storage() {
    let storage = Server::start(|head| file(head, "not-a-hash", BODY));
    let (url, hash) = (&storage.url, hash::of_bytes(BODY));
    let headers =
        format!("location: {url}/blob\r\nx-linked-etag: \"{hash}\"\r\nx-linked-size: 12\r\n");
    let hub = Server::start(move |head| response(head, "302 Found", &headers, 0, ""));
    assert_eq!(hub.fetch(tempfile::tempdir().unwrap().path()).unwrap(), BODY);
    assert_eq!((hub.count("bearer sesame"), storage.count(""), storage.count("sesame")), (2, 1, 0));
}

#[test]
fn a_branch_resolves_to_its_commit_and_offline_makes_no_call() {
    let (home, hub) =
        (tempfile::tempdir().unwrap(), Server::start(|head| file(head, GIT_HASH, BODY)));
    assert!(hub.snapshot(home.path(), "main", true).is_err());
    for offline in [false, true] {
        let snapshot = hub.snapshot(home.path(), "main", offline).unwrap();
        assert_eq!(snapshot.id(), format!("owner/model@{COMMIT}"));
    }
    let error = hub.snapshot(home.path(), COMMIT, true).unwrap().fetch("file").unwrap_err();
    assert!(error.remedy.unwrap().contains("HF_HUB_OFFLINE"));
    assert_eq!(hub.count(""), 1);
}

#[test]
fn a_gated_model_asks_for_a_token() {
    let hub = Server::start(|head| response(head, "401 Unauthorized", "", 0, ""));
    let error = hub.fetch(tempfile::tempdir().unwrap().path()).unwrap_err();
    assert!(error.remedy.unwrap().contains("HF_TOKEN"));
}
