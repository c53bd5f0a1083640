export { type Client, connect, teams } from "./client.js";
export type * from "./types.js";
