import { createContext } from "preact";
import { useContext, useLayoutEffect, useReducer, useState } from "preact/hooks";
import type { Envelope, Failure, Requests, VerbName } from "../src/envelope.js";
import type { Store } from "./store.js";

export const StoreContext = createContext<Store | undefined>(undefined);

/** The store. The caller is drawn again whenever it changes. */
export function useStore(): Store {
  const store = useContext(StoreContext) as Store;
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => store.subscribe(redraw), [store]);
  return store;
}

/** A verb's reply, asked for again when its subject changes. The old reply stays until the new one is there. */
export function useVerb<V extends VerbName>(verb: V, request: Requests[V]): Envelope<V> | undefined {
  const store = useStore();
  const { mission } = request as { mission?: string };
  const revision = mission === undefined ? store.taskRevision : store.revisionOf(mission);
  const key = JSON.stringify([verb, request]);
  const [latest, setLatest] = useState<{ key: string; reply: Envelope<V> }>();
  useLayoutEffect(() => {
    let isWanted = true;
    store.source.call(verb, request).then((reply) => isWanted && setLatest({ key, reply }));
    return () => {
      isWanted = false;
    };
  }, [store, key, revision]);
  return latest?.key === key ? latest.reply : undefined;
}

/** The state of a form that calls a verb. */
export function useAction() {
  const [isBusy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState<Failure>();
  async function run(call: () => Promise<Envelope>): Promise<boolean> {
    setBusy(true);
    const reply = await call();
    setBusy(false);
    setRefusal(reply.success ? undefined : reply);
    return reply.success;
  }
  return { isBusy, refusal, run };
}
