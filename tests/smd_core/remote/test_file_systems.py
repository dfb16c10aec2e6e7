import subprocess
import sys

import pytest

from smd_core.errors import InputError, UsageError
from smd_core.remote.file_systems import open_file_system, reported
from smd_core.remote.url import is_url, redacted


def test_only_a_scheme_makes_a_url():
    assert all(map(is_url, ["s3://b/k", "HTTPS://example.org", "file:///a"]))
    assert not any(map(is_url, ["C://a.wav", "a/s3://b", "show: part 1.mp3", "-"]))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:secret@example.org:8/a.mp3", "https://example.org:8/a.mp3"),
        ("https://secret@example.org/a.mp3", "https://example.org/a.mp3"),
        ("https://me:se/c#r@et@example.org/a@b.mp3", "https://example.org/a@b.mp3"),
        ("https://example.org/a.mp3?X-Amz-Signature=secret#t", "https://example.org/a.mp3"),
        ("https://example.org:80/@me/a.mp3?secret", "https://example.org:80/@me/a.mp3"),
        ("s3://key:sec/ret@bucket/a.mp3", "s3://bucket/a.mp3"),
        ("s3://bucket/why? #1@home.mp3", "s3://bucket/why? #1@home.mp3"),
        ("az://box/a.mp3?sv=1&sig=secret", "az://box/a.mp3"),
        ("me:x@home/what?a=b.mp3", "me:x@home/what?a=b.mp3"),
    ],
)
def test_secrets_are_taken_out_of_urls(url, expected):
    assert redacted(url) == expected


def test_a_failure_is_one_line_without_secrets():
    with pytest.raises(InputError) as caught, reported("https://me:secret@a.test/x", "read"):
        raise RuntimeError("403,\nurl='https://b.test/y?token=secret'")
    assert str(caught.value) == "cannot read https://a.test/x: 403, url='https://b.test/y'"


def test_a_missing_backend_says_what_to_install():
    program = (
        "import sys; sys.modules['s3fs'] = None; from smd_core.remote import file_systems;"
        "assert 'fsspec' not in sys.modules; file_systems.open_file_system('s3://bucket/key')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.endswith("pip install 'smd-core[s3]'\n")
    with pytest.raises(UsageError, match=r"^s4://bucket: no file system is known for s4://$"):
        open_file_system("s4://me:secret@bucket")


def test_a_url_reaches_the_s3_server(s3, bucket):
    s3.put_object(Bucket=bucket, Key="a/b.txt", Body=b"hello")
    file_system, path = open_file_system(f"s3://{bucket}/a/b.txt")
    assert file_system.cat_file(path) == b"hello"
