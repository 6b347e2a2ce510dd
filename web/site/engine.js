// The page's side of the worker: one job at a time, which can be stopped.

export class Stopped extends Error {}

const PATIENCE = 3000; // ms for which a job that is no longer wanted may go on, since a new worker takes as long

export class Engine {
  #worker = null;
  #running = null;
  #waiting = null;

  // `report` hears the worker's progress, and null when there is nothing to wait for.
  constructor({ packages, sizes }, report) {
    this.site = { packages, sizes };
    this.report = report;
  }

  // A job takes the place of any before it. One that is `warming` only loads what its kind needs.
  run(request, table, warming = false) {
    return new Promise((resolve, reject) => {
      for (const job of [this.#running, this.#waiting]) job?.reject(new Stopped());
      this.#waiting = { request, table, warming, resolve, reject };
      if (this.#running) this.#hurry();
      else this.#next();
    });
  }

  // Python cannot be interrupted, so its worker is ended, and the next job starts another.
  stop() {
    this.#waiting?.reject(new Stopped());
    this.#waiting = null;
    this.#end(new Stopped());
  }

  #end(reason) {
    this.#worker?.terminate();
    this.#worker = null;
    this.#running?.reject(reason);
    this.#next();
  }

  #hurry() {
    const job = this.#running;
    if (!job.working || job.warming || !this.#waiting) return;
    setTimeout(() => this.#running === job && job.working && this.#end(new Stopped()), PATIENCE);
  }

  #next() {
    const job = (this.#running = this.#waiting);
    this.#waiting = null;
    this.report(job && { loading: !this.#worker });
    if (!job) return;
    const worker = (this.#worker ??= new Worker("worker.js", { type: "module" }));
    worker.onerror = (event) => this.#end(new Error(event.message ?? "its files could not be loaded"));
    worker.onmessage = ({ data }) => {
      if (worker !== this.#worker) return;
      if (data.failure) return this.#end(new Error(data.failure));
      if (data.answer) {
        job.resolve(data.answer);
        return this.#next();
      }
      job.working = data.working;
      this.report({ ...data, loading: job.warming || !data.working });
      this.#hurry();
    };
    worker.postMessage({ site: this.site, request: job.request, table: job.table });
  }
}
