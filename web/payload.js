// Unpacks what src/export/page.h has put in the page.

export class Payload {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
    /** @type {Map<string, {count: number, at: number}>} */
    this.columns = new Map();
    const decoder = new TextDecoder();
    for (let length = this.next(); length !== 0; length = this.next()) {
      const name = decoder.decode(bytes.subarray(this.at, (this.at += length)));
      const count = this.next();
      const size = this.next();
      this.columns.set(name, {count, at: this.at});
      this.at += size;
    }
    /** @type {unknown} */
    this.json = JSON.parse(decoder.decode(bytes.subarray(this.at)));
  }

  next() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** @param {string} name @returns {number} how many numbers the column has */
  seek(name) {
    const column = this.columns.get(name);
    if (!column) throw new Error(`the page has no column ${name}`);
    this.at = column.at;
    return column.count;
  }

  /** @param {string} name @param {number} offset -1 for a column in which 0 means none */
  integers(name, offset = 0) {
    const values = new Int32Array(this.seek(name));
    for (let i = 0; i < values.length; i++) values[i] = this.next() + offset;
    return values;
  }

  /** @param {string} name @param {number} offset */
  reals(name, offset = 0) {
    const values = new Float64Array(this.seek(name));
    for (let i = 0; i < values.length; i++) values[i] = this.next() + offset;
    return values;
  }
}

async function unpack() {
  const text = atob(document.getElementById('payload')?.textContent ?? '');
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Payload(new Uint8Array(await new Response(stream).arrayBuffer()));
}

/** Replaces the page's body, or says why it cannot. @param {(payload: Payload) => void} show */
export async function start(show) {
  try {
    const payload = await unpack();
    document.body.replaceChildren();
    show(payload);
  } catch (error) {
    document.body.textContent = `This page cannot be shown. It may have been cut short. (${error})`;
    throw error;
  }
}
