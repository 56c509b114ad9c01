// A variable's points, decoded when first needed.

const decodedArrays = [];

function decodeArray(index) {
  if (!decodedArrays[index]) {
    const text = atob(DATA.arrays[index]);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    decodedArrays[index] = new Float64Array(bytes.buffer);
  }
  return decodedArrays[index];
}

class Series {
  /** `end` is the time of the last row, to which a discrete variable holds its last value. */
  constructor({ name, unit, kind }, packed, end) {
    Object.assign(this, { name, unit, kind, packed, end });
    this.held = kind !== "continuous";
  }

  get times() {
    return decodeArray(this.packed.times);
  }

  get values() {
    return decodeArray(this.packed.values);
  }

  /** The last point at or before `time`, or -1. */
  indexAt(time) {
    const { times } = this;
    let [low, high] = [0, times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (times[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  /** The recorded point that stands for `time`: the held one, or else the nearest. */
  pointAt(time) {
    const { times, values } = this;
    let index = this.indexAt(time);
    if (index < 0 || time > this.end) return null;
    if (this.held) return { time, value: values[index] };
    if (times[index + 1] - time < time - times[index]) index++;
    return { time: times[index], value: values[index] };
  }

  /** The value on the drawn line. */
  valueAt(time) {
    const { times, values } = this;
    const index = Math.max(0, this.indexAt(time));
    if (this.held || index + 1 >= times.length || time <= times[index]) return values[index] ?? NaN;
    return scale([times[index], times[index + 1]], [values[index], values[index + 1]])(time);
  }

  /** The first and last index needed to draw a range of time. */
  indicesFor([from, to]) {
    return [Math.max(0, this.indexAt(from)), Math.min(this.times.length - 1, this.indexAt(to) + 1)];
  }

  /** Lists that hold every value drawn in a range of time. */
  valuesIn([from, to]) {
    if (from > this.end) return [];
    const inside = this.values.subarray(this.indicesFor([from, to])[0], this.indexAt(to) + 1);
    const startsOutside = this.times[0] < from;
    return [inside.subarray(startsOutside ? 1 : 0), [this.valueAt(from), this.valueAt(to)]];
  }

  format(value) {
    if (this.kind === "text") return this.packed.texts[value];
    return Number.isSafeInteger(value) ? String(value) : formatNumber(value, 7);
  }
}
