export { type Bytes, fromHex, toHex } from "./bytes.js";
export { type Client, connect, type Options, type Paying, type Signing } from "./client.js";
export { TamanduaError } from "./error.js";
export { Key, type LockedKey } from "./key.js";
export type { Directory, DirectoryOptions, Log, Telemetry, TelemetryOptions, Values } from "./modules.js";
export { approveProposal, fromUnits, paymentLink, readPayment, readProposal, taggedAddress, toUnits } from "./offline.js";
export { memoryStorage, type Storage } from "./storage.js";
export type * from "./types.js";
