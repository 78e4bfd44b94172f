import hashlib
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self, TypeVar

import certifi
import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import DeepTagError, MissingBytes, Unavailable, UnreadableImage
from deeptag.core.sources import BUCKET_SCHEME, bucket_and_key
from deeptag.storage.blobs import BucketObject, Kind, missing

Content = TypeVar("Content")

_NO_DIGEST = "0" * 64
_THE_CALLERS_FAULT = {"NoSuchKey", "NoSuchBucket", "AccessDenied", "PreconditionFailed", "InvalidObjectState"}


class _Failed(Unavailable):
    """Either the whole store is in trouble, or only the object that was asked for."""


@dataclass(frozen=True)
class S3BlobStore:
    url: str
    bucket: str
    region: str | None
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)
    scratch: Path

    @classmethod
    def of(cls, settings: ClusterSettings) -> Self:
        keys = (settings.s3_access_key, settings.s3_secret_key.get_secret_value())
        return cls(settings.s3_url, settings.s3_bucket, settings.s3_region, *keys, settings.scratch)

    def create_bucket(self) -> None:
        with self._calling() as client:
            if not client.bucket_exists(self.bucket):
                client.make_bucket(self.bucket)

    def put(self, kind: Kind, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        with self._calling() as client:
            client.put_object(self.bucket, f"{kind}/{digest}", io.BytesIO(data), len(data))
        return digest

    def put_file(self, kind: Kind, path: Path, digest: str) -> None:
        with self._calling() as client:
            client.fput_object(
                self.bucket, f"{kind}/{digest}", str(path), part_size=16 * 2**20, num_parallel_uploads=1
            )

    def get(self, kind: Kind, digest: str) -> bytes:
        def read(client: Minio) -> bytes:
            with client.get_object(self.bucket, f"{kind}/{digest}") as answer:
                return answer.read()

        return self._fetched(read, missing(kind, digest))

    @contextmanager
    def local_file(self, kind: Kind, digest: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield self._fetched(
                lambda client: _download(client, self.bucket, f"{kind}/{digest}", Path(folder), {}),
                missing(kind, digest),
            )

    def has(self, kind: Kind, digest: str) -> bool:
        try:
            with self._calling(missing(kind, digest)) as client:
                client.stat_object(self.bucket, f"{kind}/{digest}")
        except MissingBytes:
            return False
        return True

    def digests(self, kind: Kind) -> Iterator[str]:
        for found in self._listed(self.bucket, f"{kind}/", None):
            yield found.uri.rpartition("/")[2]

    def delete(self, kind: Kind, digest: str) -> None:
        with self._calling() as client:
            client.remove_object(self.bucket, f"{kind}/{digest}")

    def objects_under(self, uri: str) -> Iterator[BucketObject]:
        return self._listed(
            *bucket_and_key(uri), UnreadableImage("the bucket does not exist or may not be listed")
        )

    @contextmanager
    def object_file(self, uri: str, stamp: str | None) -> Iterator[Path]:
        same_bytes = {"If-Match": f'"{stamp.partition(":")[2]}"'} if stamp else {}
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield self._fetched(
                lambda client: _download(client, *bucket_and_key(uri), Path(folder), same_bytes),
                UnreadableImage("the object is gone, has changed or cannot be read"),
            )

    def _fetched(self, fetch: Callable[[Minio], Content], refusal: DeepTagError) -> Content:
        """MinIO answers for a decayed object as if it were down, and a job would wait for it for ever."""
        for _ in range(2):
            try:
                with self._calling(refusal) as client:
                    return fetch(client)
            except _Failed:
                self.has("originals", _NO_DIGEST)  # Raises unless the rest of the store works.
        raise refusal

    def _listed(self, bucket: str, prefix: str, refusal: Exception | None) -> Iterator[BucketObject]:
        with self._calling(refusal) as client:
            for found in client.list_objects(bucket, prefix, recursive=True):
                uri = f"{BUCKET_SCHEME}{bucket}/{found.object_name}"
                yield BucketObject(uri, found.size or 0, stamp=f"{found.size}:{found.etag}")

    @contextmanager
    def _calling(self, refusal: Exception | None = None) -> Iterator[Minio]:
        """`refusal` is raised when the store answers, but has no such object to give."""
        try:
            yield _client(self)
        except S3Error as error:
            ours_is_down = isinstance(refusal, MissingBytes) and error.code != "NoSuchKey"
            if refusal and error.code in _THE_CALLERS_FAULT and not ours_is_down:
                raise refusal from None
            failure = Unavailable if error.code == "SlowDown" else _Failed
            raise failure(f"the object store refused: {error.code}") from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise _Failed("the object store does not answer") from error
        except OSError as error:
            raise Unavailable(f"the scratch folder cannot be used: {error.strerror}") from error


@cache
def _client(store: S3BlobStore) -> Minio:
    # The default would retry for minutes; callers are better told at once to come back.
    connections = urllib3.PoolManager(
        timeout=urllib3.Timeout(connect=3, read=60),
        retries=urllib3.Retry(
            total=2,
            backoff_factor=0.1,
            status_forcelist=(500, 502, 503, 504),
            respect_retry_after_header=False,
            raise_on_status=False,
        ),
        maxsize=32,
        ca_certs=os.environ.get("SSL_CERT_FILE") or certifi.where(),
    )
    scheme, _, endpoint = store.url.rstrip("/").partition("://")
    keys = {"access_key": store.access_key, "secret_key": store.secret_key}
    return Minio(endpoint, **keys, secure=scheme == "https", region=store.region, http_client=connections)  # type: ignore[arg-type]


def _download(client: Minio, bucket: str, key: str, folder: Path, headers: dict[str, str]) -> Path:
    path = folder / "object"
    with client.get_object(bucket, key, request_headers=dict(headers)) as answer, path.open("wb") as file:
        file.writelines(answer.stream(2**20))
    return path
