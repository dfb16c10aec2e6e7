// The page's audio comes in named pieces of Opus: inside the page, or in a folder beside it.

/** A promise of a piece's bytes. */
async function pieceBytes(name) {
  return fromBase64(byId(name)?.textContent ?? (await readBeside(name)));
}

// A page opened from disk may not fetch files, but it may run a script that carries one.
function readBeside(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `./${encodeURIComponent(DATA.audioFolder)}/${name}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (script.audio) resolve(script.audio);
      else reject(new Error(`keep the folder “${DATA.audioFolder}” beside this page`));
    };
    document.head.append(script);
  });
}

/** Say why the audio cannot be played. Without an error, it can be again. */
function showAudioProblem(error) {
  showProblem("audio", error && `Cannot play the audio: ${error.message}.`);
}
