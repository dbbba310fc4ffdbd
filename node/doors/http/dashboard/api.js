// The parts of the peer's API that the dashboard uses. It asks only the peer that served it.

/**
 * @typedef {object} Peer
 * @property {string} id
 * @property {string} address
 * @property {"alive" | "suspect" | "dead"} state
 * @property {"joining" | "member" | "leaving" | "router"} role
 * @property {string} zone
 * @property {number} weight
 * @property {number} share
 * @property {number} next_share
 * @property {number} records
 * @property {number} bytes
 * @property {number} hints
 * @property {number} requests_per_second
 * @property {number} median_latency_seconds
 * @property {number} p99_latency_seconds
 * @property {number} received_bytes
 * @property {number} [progress]
 * @property {number} [evict_in_seconds]
 * @property {string} [disk_fault]
 *
 * @typedef {object} Status
 * @property {string} cluster
 * @property {number} epoch
 * @property {string} self
 * @property {boolean} settled
 * @property {boolean} staged
 * @property {number} replicas
 * @property {number} share_without_quorum
 * @property {{progress: number}} [move]
 * @property {Peer[]} peers
 * @property {string[]} notes
 *
 * @typedef {{replicas: string[], moving_to?: string[]}} Holders
 * @typedef {Holders & {first: string, last: string}} Arc
 * @typedef {{table: string, index?: string, label: string}} Region
 * @typedef {Region & Holders & {bytes?: number, pinned_to?: string[], buckets?: Holders[]}} Range
 * @typedef {{arcs: Arc[], ranges: Range[]}} Layout
 * @typedef {Region & {reads_per_second: number, writes_per_second: number, share: number}} Spot
 * @typedef {{keys: Spot[], ranges: Spot[]}} Heat
 * @typedef {Holders & {token: string, ranges?: Range[], bucket?: number}} Place
 * @typedef {{key: string, sort?: string}} Which
 * @typedef {{name: string, sort_key?: string}} Table
 *
 * @typedef {object} Entry
 * @property {string} [value]
 * @property {string} [value_base64]
 * @property {string[]} [siblings]
 * @property {string[]} [siblings_base64]
 * @property {string} version
 * @property {string} [expires]
 */

/** The peer answered, but with an error. */
export class Refusal extends Error {
  /** @param {{error: string, status: number}} problem */
  constructor({ error, status }) {
    super(error);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} [parameters]
 */
async function ask(path, parameters) {
  const query = new URLSearchParams({ ...parameters, timeout: "3s" });
  const response = await fetch(`/v1/${path}?${query}`, { signal: AbortSignal.timeout(5000) });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/** @type {() => Promise<Status>} */
export const getStatus = () => ask("status");

/** @type {() => Promise<Layout>} */
export const getRing = () => ask("ring");

/** @type {() => Promise<Heat>} */
export const getHeat = () => ask("hot");

/** @type {() => Promise<Table[]>} */
export const getTables = () => ask("tables");

/** @type {(table: string, which: Which) => Promise<Place>} */
export const getPlace = (table, which) => ask(`tables/${table}/replicas/`, which);

/** @type {(table: string, which: Which) => Promise<Entry>} */
export const getEntry = (table, which) => ask(`tables/${table}/keys/`, { ...which, json: "true" });
