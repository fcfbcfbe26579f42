import { render } from "preact";
import { useState } from "preact/hooks";
import { StoreContext } from "./hooks.js";
import { onKeyDown } from "./keyboard.js";
import { applyTheme } from "./preferences.js";
import { liveSource, takeToken } from "./sources/live.js";
import type { Source } from "./sources/source.js";
import { Store } from "./store.js";
import { Shell } from "./views/shell.js";
import { NoToken, Welcome } from "./views/welcome.js";

function StaticPage() {
  const [store, setStore] = useState<Store>();
  const open = (source: Source) => {
    location.hash = "/";
    setStore(new Store(source));
  };
  if (!store) return <Welcome onOpen={open} />;
  const close = () => {
    store.source.close();
    setStore(undefined);
  };
  return (
    <StoreContext.Provider value={store}>
      <Shell onClose={close} />
    </StoreContext.Provider>
  );
}

function livePage() {
  // A server that restarts on the same port has a new token, and opening its address loads nothing.
  addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
  const token = takeToken();
  if (!token) return <NoToken />;
  return (
    <StoreContext.Provider value={new Store(liveSource(token))}>
      <Shell />
    </StoreContext.Provider>
  );
}

applyTheme();
addEventListener("keydown", onKeyDown);
document.body.replaceChildren();
render("live" in document.body.dataset ? livePage() : <StaticPage />, document.body);
