import { useLayoutEffect, useState } from "preact/hooks";

/** The names in the address after `#/`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  try {
    return hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

export const linkTo = (...names: string[]) => `#/${names.map(encodeURIComponent).join("/")}`;
