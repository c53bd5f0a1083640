//! The page's files, and no others.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{any, get_service};
use tower_http::services::ServeDir;
use tower_http::services::fs::{Backend, TokioBackend, TokioFile};

const HOW_TO_BUILD: &str = "build it with `tools/web/build`, or name its folder with `--web-root`";

/// Without the page, browsers' connections are still taken: it may be built later, or served from elsewhere.
pub(super) fn router<State: Clone + Send + Sync + 'static>(root: &Path) -> Router<State> {
    if !root.join("index.html").is_file() {
        tracing::warn!("there is no page in {}: {HOW_TO_BUILD}", root.display());
    }
    let files = ServeDir::with_backend(root, WithinRoot(root.into())).precompressed_gzip();
    let no_page =
        any(|| async { (StatusCode::NOT_FOUND, format!("This room has no page yet: {HOW_TO_BUILD}.\n")) });
    Router::new().route("/", get_service(files.clone().fallback(no_page))).fallback_service(files)
}

/// `ServeDir` refuses `..` in a path. This also refuses links that lead out of the root, and hidden files.
#[derive(Clone)]
struct WithinRoot(Arc<Path>);

impl WithinRoot {
    /// The root is looked up each time, since a deploy may point a link at a new one.
    async fn resolve(self, path: PathBuf) -> io::Result<PathBuf> {
        let (root, real) = (tokio::fs::canonicalize(&self.0).await?, tokio::fs::canonicalize(&path).await?);
        let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let is_public = real.strip_prefix(root).is_ok_and(|within| !within.components().any(is_hidden));
        if is_public { Ok(real) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

type Pending<T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send>>;

impl Backend for WithinRoot {
    type File = TokioFile;
    type Metadata = std::fs::Metadata;
    type OpenFuture = Pending<TokioFile>;
    type MetadataFuture = Pending<std::fs::Metadata>;

    fn open(&self, path: PathBuf) -> Self::OpenFuture {
        let real = self.clone().resolve(path);
        Box::pin(async { TokioBackend.open(real.await?).await })
    }

    fn metadata(&self, path: PathBuf) -> Self::MetadataFuture {
        let real = self.clone().resolve(path);
        Box::pin(async { TokioBackend.metadata(real.await?).await })
    }
}
