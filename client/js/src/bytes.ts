import { TamanduaError } from "./error.js";

/** Text stands for its UTF-8. */
export type Bytes = string | Uint8Array;

export function toHex(bytes: Bytes): string {
  const raw = typeof bytes === "string" ? new TextEncoder().encode(bytes) : bytes;
  if (!(raw instanceof Uint8Array)) throw new TamanduaError("bad_input", "bytes are a string or a Uint8Array");
  return Array.from(raw, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function fromHex(hex: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(hex.match(/../g) ?? [], (digits) => parseInt(digits, 16));
}
