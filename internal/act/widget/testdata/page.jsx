// What the pages share. The address says which fields a form has: ?show=country,due&dialog=1
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const query = new URLSearchParams(location.search);
export const shown = query.get("show").split(",");
export const inDialog = query.has("dialog");

export const render = (app) => createRoot(document.getElementById("root")).render(app);

const options = (labels) => labels.map((label, i) => ({ label, value: `c${i}` }));
export const countries = options(["British Indian Ocean Territory", "Chile", "Indiana", "India", "Korea, Republic of", "Norway", "Niger", "Nigeria"]);
export const colours = options(["Red", "Dark red", "Green", "Blue", "Black, matt"]);
export const accounts = options(Array.from({ length: 1200 }, (_, i) => `Account ${i}`));

export async function save(values) {
  await fetch("/save", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) });
  document.body.append("It was saved");
}

export const findCities = (text) => fetch(`/cities?q=${encodeURIComponent(text)}`).then((reply) => reply.json());

// useCities asks the server, a moment after the last key.
export function useCities() {
  const [text, setText] = useState("");
  const [cities, setCities] = useState([]);
  useEffect(() => {
    const timer = setTimeout(() => text && findCities(text).then(setCities), text ? 600 : 0);
    return () => clearTimeout(timer);
  }, [text]);
  return [cities, setText];
}

// useForm holds the values of the fields that are shown.
export function useForm(initial) {
  const [values, setValues] = useState(() => Object.fromEntries(shown.map((name) => [name, initial[name] ?? null])));
  return [values, (name, value) => setValues((old) => ({ ...old, [name]: value }))];
}
