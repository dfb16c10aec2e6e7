// The audio: short pieces, each decoded when it is needed, so that any time is found exactly.

class Preview {
  static KEPT = 4;

  /** Piece i starts at i * `seconds`, and runs `overlap` seconds into the next. */
  constructor({ pieces, seconds, overlap }) {
    Object.assign(this, { pieces, seconds, overlap });
    this.decoded = new Map();
    this.decoder = new OfflineAudioContext(1, 1, 48000);
  }

  /** Playing changes pieces mid-overlap, because the codec distorts each piece's two ends. */
  indexAt(time) {
    return clamp(Math.floor((time - this.overlap / 2) / this.seconds), 0, this.pieces.length - 1);
  }

  endOf(index) {
    if (index + 1 === this.pieces.length) return Infinity;
    return (index + 1) * this.seconds + this.overlap / 2;
  }

  /** A promise of the piece's AudioBuffer. */
  buffer(index) {
    const buffer = this.decoded.get(index) ?? this.#decode(this.pieces[index]);
    buffer.catch(() => this.decoded.delete(index));
    this.decoded.delete(index);
    this.decoded.set(index, buffer);
    if (this.decoded.size > Preview.KEPT) this.decoded.delete(this.decoded.keys().next().value);
    return buffer;
  }

  async #decode(name) {
    return this.decoder.decodeAudioData(await pieceBytes(name));
  }
}
