"""Searching and downloading against nginx, moto and an SFTP server, all on the loopback address."""

import json
import os
import random
from urllib.parse import quote

import pytest

import smd_core as smd
from smd_core.remote.attempts import UnreachableError, retried
from smd_core.remote.download import local_copy
from smd_core.remote.search import find_at_urls
from smd_core.remote.url import Url

NAMES = [
    "Don't Stop.flac", "l'été.flac", "http_talk.flac", "Simon & Garfunkel.flac", "a::b.flac",
    'say "hi" <now>.flac', "100% #1?.flac", "a+b;c=d.flac", "&amp;.flac", "mailto:me.flac",
    "Tom & Jerry's [2020]/日本語.flac",
]  # fmt: skip
CONTENT = random.Random(0).randbytes(200_000)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("smd_core.remote.attempts.WAITS", (0, 0))


def search(*urls):
    return find_at_urls([*map(Url, urls)], lambda path: path.suffix == ".flac")


def found(*urls):
    files, failures = search(*urls)
    return sorted(file.below for file in files) + failures


def content(url):
    with local_copy(Url(url)) as file:
        return file.read_bytes()


def contents(url):
    files, failures = search(url)
    assert not failures
    return {file.below: content(file.url.text).decode() for file in files}


def fill(folder, names):
    """Each file holds its own name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name, encoding="utf-8")
    return {name: name for name in names}


def test_nginxs_index_gives_every_name(nginx, tmp_path):
    rng = random.Random(0)
    odd = ["x" + "".join(rng.choices("'\"&;%20#?:+= <>é_", k=6)) + ".flac" for _ in range(30)]
    expected = fill(tmp_path / "é & b", NAMES + odd)
    web = nginx(tmp_path)
    assert contents(f"{web}/é & b/") == contents(f"{web}/{quote('é & b')}/") == expected


def test_links_are_read_as_a_browser_reads_them(nginx, tmp_path):
    expected = fill(tmp_path / "new", [*NAMES[:4], "bare.flac", "full.flac", "asks.flac"])
    web = nginx(tmp_path, "location = /old/ { return 301 /new/; }")
    page = f"""<a href="Don't Stop.flac"><A class=x HREF = 'l&#39;été.flac'><a href=bare.flac#t=1>
        <a href="http_talk.flac"><a href="./Simon%20&amp;%20Garfunkel.flac"><a name="top">
        <a href="{web}/new/full.flac"><a href="asks.flac?dl=1"><a href="full.flac?dl=1">
        <!-- <a href="gone.flac"> --><a href="http://["><a href="../up.flac"><a href="?C=N;O=D">"""
    (tmp_path / "new/index.html").write_text(page, encoding="utf-8")
    assert contents(f"{web}/new/") == expected
    assert found(f"{web}/old/")[-1].endswith("not found")


def test_a_folder_that_cannot_be_listed_is_named_and_the_rest_is_found(nginx, tmp_path):
    fill(tmp_path, ["a.flac", "locked/b.flac", "broken/c.flac", "open/d.flac"])
    web = nginx(tmp_path, "location /locked/ { return 403; } location /broken/ { return 500; }")
    broken = f"{web}/broken/: the server answers 500 Internal Server Error"
    locked = f"{web}/locked/: the server answers 403 Forbidden"
    assert found(f"{web}/") == ["a.flac", "open/d.flac", broken, locked]
    assert found(f"{web}/locked/*.flac", f"{web}/broken/*.flac") == [broken, locked]
    assert found(f"{web}/o*/*.flac") == ["open/d.flac"]


def test_circles_are_called_by_their_name(nginx, tmp_path):
    (tmp_path / "again").symlink_to(".")
    web = nginx(tmp_path, "location = /a.flac { return 302 /a.flac; }")
    assert found(f"{web}/a.flac", f"{web}/") == [
        f"{web}/: its folders link to each other in a circle",
        f"{web}/a.flac: the server redirects it in a circle",
    ]


@pytest.mark.parametrize(
    "settings",
    [
        "etag off; add_header ETag $request_id;",
        "etag off; add_header Last-Modified $msec$request_id;",
        "ssi on; ssi_types *;",  # no length and no version
        "ssi on; ssi_types *; chunked_transfer_encoding off;",  # nor a marked end
        "if ($request_method = HEAD) { return 403; }",
    ],
)
def test_an_unchanged_file_arrives_whatever_the_headers(nginx, tmp_path, settings):
    (tmp_path / "a.flac").write_bytes(CONTENT)
    assert content(f"{nginx(tmp_path, settings)}/a.flac") == CONTENT


def test_a_range_tells_the_length_that_a_download_lacks(nginx, tmp_path):
    (tmp_path / "a.flac").write_bytes(CONTENT)
    (tmp_path / "half").write_bytes(CONTENT[:100_000])
    settings = """location = /a.flac { if ($http_range = "") { rewrite ^ /half last; } }
        location = /half { ssi on; ssi_types *; chunked_transfer_encoding off; }"""
    with pytest.raises(smd.InputError, match=r"a\.flac: the download was cut short"):
        content(f"{nginx(tmp_path, settings)}/a.flac")


def test_last_modified_alone_tells_a_new_version(nginx, tmp_path):
    fill(tmp_path, ["a.flac"])
    url, versions = f"{nginx(tmp_path, 'etag off;')}/a.flac", []
    for time in 1e9, 1e9, 2e9:
        os.utime(tmp_path / "a.flac", (time, time))
        versions.append(search(url)[0][0].status.version)
    assert versions[0] == versions[1] != versions[2]


def test_a_host_outside_ascii_is_sent_as_punycode(nginx, tmp_path, monkeypatch):
    """nginx stands in as the proxy, so that no name is looked up."""
    monkeypatch.setenv("http_proxy", nginx(tmp_path, "return 200 $host;"))
    assert content("http://Bücher.invalid/a.flac") == b"xn--bcher-kva.invalid"


def put(s3, bucket, names):
    for name in names:
        s3.put_object(Bucket=bucket, Key=name, Body=name.partition("/")[2].encode())


def test_a_bucket_gives_every_name(s3, bucket):
    put(s3, bucket, [f"a::b/{name}" for name in NAMES])
    assert contents(f"s3://{bucket}/a::b/") == {name: name for name in NAMES}
    assert found(f"s3://{bucket}/a::b/Tom & Jerry's [2020]/") == ["日本語.flac"]


def test_an_object_that_marks_a_folder_does_not_hide_it(s3, bucket):
    put(s3, bucket, ["radio", "radio/", "radio/a.flac", "empty.flac"])
    for url in "radio", "radio/", "radio/*.flac":
        assert found(f"s3://{bucket}/{url}") == ["a.flac"]
    assert found(f"s3://{bucket}/empty.flac") == ["empty.flac"]


def test_a_policy_for_one_prefix_is_enough(s3, s3_endpoint, bucket, nginx, tmp_path, monkeypatch):
    """nginx refuses what S3 does under a policy for radio/*, where even a missing key gives 403."""
    put(s3, bucket, ["radio/a.flac", "radio/cd/b.flac", "tv/c.flac", "down/d.flac"])
    error = "<Error><Code>{}</Code><Message>{}</Message></Error>".format
    settings = f"""
        proxy_set_header Host $http_host; proxy_intercept_errors on;
        location ~ ^/{bucket}/radio/ {{ proxy_pass {s3_endpoint}; error_page 404 = @no; }}
        location / {{
            if ($arg_prefix ~ ^radio(/|%2F)) {{ proxy_pass {s3_endpoint}; break; }}
            if ($arg_prefix ~ ^down(/|%2F)) {{ return 500 "{error("InternalError", "Oops")}"; }}
            return 403 "{error("AccessDenied", "Access Denied")}";
        }}
        location @no {{ return 403; }}"""
    monkeypatch.setenv("AWS_ENDPOINT_URL", nginx(tmp_path, settings))
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    top = f"s3://{bucket}"
    assert found(f"{top}/radio/") == found(f"{top}/radio") == ["a.flac", "cd/b.flac"]
    assert found(f"{top}/radio/*.flac") == ["a.flac"]
    assert content(f"{top}/radio/a.flac") == b"a.flac"
    assert found(f"{top}/tv/*.flac") == found(f"{top}/tv/") == [f"{top}/tv/: Access Denied"]
    assert found(f"{top}/down/*.flac") == [f"{top}/down/: [Errno 121] Oops"]


def test_a_refusal_by_google_is_not_tried_again():
    attempts = []

    def request():
        attempts.append(1)
        raise OSError("Forbidden: b/bucket/o\nno access")  # as in gcsfs.retry.validate_response

    with pytest.raises(smd.InputError, match="Forbidden") as caught:
        retried(Url("gs://bucket/a.flac"), request)
    assert len(attempts) == 1 and not isinstance(caught.value, UnreachableError)


def test_sftp_gives_every_name_and_follows_links(sftp, tmp_path):
    expected = fill(tmp_path / "in", NAMES)
    fill(tmp_path / "other", ["b.flac"])
    (tmp_path / "in/linked").symlink_to("../other")
    assert contents(f"{sftp.url}/in") == expected | {"linked/b.flac": "b.flac"}
    assert found(f"{sftp.url}/in/h*.flac") == ["http_talk.flac"]


def test_sftp_logs_in_seldom_and_again_after_a_drop(sftp, tmp_path):
    names = fill(tmp_path, [f"{n}.flac" for n in range(40)])
    assert found(*(f"{sftp.url}/{name}" for name in names)) == sorted(names)
    assert len(sftp.connections) <= 4
    sftp.hang_up()
    assert content(f"{sftp.url}/7.flac") == b"7.flac"


def test_sftp_refuses_a_wrong_password_or_host_key_at_once(sftp, tmp_path):
    import asyncssh

    public = f"sftp://127.0.0.1:{sftp.port}/in/"
    assert found(public.replace("//", "//me:SECRET@")) == [f"{public}: Authentication failed."]
    other = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/known_hosts").write_text(f"[127.0.0.1]:{sftp.port} {other}")
    (failure,) = found(f"{sftp.url}/in/")
    assert "does not match" in failure and len(sftp.connections) == 2


def test_a_corpus_comes_from_sftp_and_goes_back(sftp, tmp_path, sample, cli):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.opus").write_bytes(sample.read_bytes())
    corpus = tmp_path / "corpus"
    for command in (
        ["clips", f"{sftp.url}/in/", "-o", corpus, "-j", 1],
        ["corpus", "export", corpus, "-o", f"{sftp.url}/out"],
    ):
        result = cli(*command)
        assert result.returncode == 0 and "word" not in result.stdout + result.stderr, result.stderr
    rows = map(json.loads, (tmp_path / "out/manifest.jsonl").read_text().splitlines())
    assert {row["id"]: (tmp_path / "out" / row["path"]).read_bytes() for row in rows} == {
        clip.id: clip.path.read_bytes() for clip in smd.Corpus(corpus)
    }
