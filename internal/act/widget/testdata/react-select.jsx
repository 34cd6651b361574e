import Select from "react-select";
import AsyncSelect from "react-select/async";
import CreatableSelect from "react-select/creatable";
import { accounts, colours, countries, findCities, inDialog, render, save, shown, useForm } from "./page.jsx";
import { VirtualList } from "./virtual.jsx";

const MenuList = ({ children, innerProps }) => <VirtualList {...innerProps}>{children}</VirtualList>;

const fields = {
  country: ["Country", Select, { options: countries, isClearable: true }],
  origin: ["Origin", Select, { options: countries, isSearchable: false }],
  account: ["Account", Select, { options: accounts, isSearchable: false, components: { MenuList } }],
  colours: ["Colours", Select, { options: colours, isMulti: true }],
  paints: ["Paints", Select, { options: colours, isMulti: true, closeMenuOnSelect: false }],
  city: ["City", AsyncSelect, { loadOptions: findCities }],
  brand: ["Brand", CreatableSelect, { options: countries }],
};

function App() {
  const [values, set] = useForm({ origin: countries[2], colours: [colours[1], colours[2]], paints: [] });
  const submit = (e) => {
    e.preventDefault();
    save(Object.fromEntries(shown.map((name) => [name, values[name]?.map?.((one) => one.value) ?? values[name]?.value ?? null])));
  };
  const body = (
    <form style={{ width: 500, minHeight: 500 }} onSubmit={submit}>
      {shown.map((name) => {
        const [label, Field, props] = fields[name];
        return (
          <div key={name}>
            <label htmlFor={name}>{label}</label>
            <Field inputId={name} name={name} value={values[name]} onChange={(value) => set(name, value)} {...props} />
          </div>
        );
      })}
      <button>Save</button>
    </form>
  );
  return inDialog ? <dialog ref={(dialog) => dialog?.showModal()}>{body}</dialog> : body;
}

render(<App />);
