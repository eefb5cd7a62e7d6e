// One feed, as the server tells of it.

const POLLED = ["status", "history", "reports"];
const AGAIN_MILLIS = 2000;

export async function get(path, token) {
  let response;
  try {
    response = await fetch(`api/${path}`, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  } catch {
    throw new Error("the feed's process does not answer");
  }
  // Keys may be users' text, so no object gets a prototype in which "constructor" would be found.
  const bare = (key, value) =>
    value instanceof Object && !Array.isArray(value) ? Object.setPrototypeOf(value, null) : value;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = isJson ? JSON.parse(await response.text(), bare) : {};
  if (!response.ok || !isJson) throw new Error(answer.error ?? `the server answers with status ${response.status}`);
  return answer;
}

export class Feed {
  /** Each is undefined until it has been read. */
  about;
  status;
  history;
  reports;
  /** Why the process does not answer, or else why it cannot read the feed. */
  unreachable;
  unreadable;

  #changed;
  #asked = new Map();

  constructor(name, changed) {
    this.name = name;
    this.#changed = changed;
  }

  get isOpen() {
    return this.about?.access === "open";
  }

  /** Tells whether all was there. If not, it is worth asking again soon. */
  async refresh() {
    const take = async (what) => {
      const sample = await this.#get(what);
      this[what] = sample.value ?? (sample.error ? this[what] : undefined);
      this.#changed();
      return sample;
    };
    const about = async () => {
      this.about = await this.#get("about");
      this.#changed();
    };
    try {
      const [, ...samples] = await Promise.all([about(), ...POLLED.map(take)]);
      this.unreachable = undefined;
      this.unreadable = samples.find((sample) => sample.error)?.error;
      return samples.every((sample) => sample.value || sample.error);
    } catch (error) {
      this.unreachable = error.message;
      return true;
    } finally {
      this.#changed();
    }
  }

  /**
   * The answer so far: `value` or `error`. While it is `loading`, the value is the last question's. One question is out
   * at a time, so whoever holds an arrow key down does not queue up work.
   * An answer that `isEmpty` is asked for again now and then.
   */
  ask(what, parameters, isEmpty = () => false) {
    const question = `${what}?${new URLSearchParams(parameters)}`;
    const last = this.#asked.get(what);
    const isSame = last?.question === question;
    const isDue = isSame && last.value && isEmpty(last.value) && Date.now() - last.time > AGAIN_MILLIS;
    if (last?.loading || (isSame && !isDue)) return last;
    const asked = { question, value: last?.value, loading: true, isRepeat: isSame };
    this.#asked.set(what, asked);
    this.#get(question)
      .then(
        (value) => Object.assign(asked, { value, loading: false, time: Date.now() }),
        (error) => Object.assign(asked, { value: undefined, error: error.message, loading: false }),
      )
      .then(this.#changed);
    return asked;
  }

  /** Makes the next `ask` go to the server, which may since have forgotten a sentence. */
  dropAnswers() {
    this.#asked.clear();
    this.#changed();
  }

  /** Keeps the token, for this tab, if it is the right one. */
  async unlock(token) {
    const isRight = /^[!-~]+$/.test(token) && (await get(`${this.name}/about`, token)).access === "open";
    if (isRight) {
      sessionStorage.setItem(`token of ${this.name}`, token);
      await this.refresh();
    }
    return isRight;
  }

  #get(what) {
    return get(`${this.name}/${what}`, sessionStorage.getItem(`token of ${this.name}`));
  }
}
