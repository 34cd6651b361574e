import {
  Autocomplete, Button, Checkbox, Dialog, DialogContent, DialogTitle, FormControl, FormControlLabel, FormLabel, InputLabel,
  ListItemText, MenuItem, Radio, RadioGroup, Select, Slider, Stack, Switch, TextField, ToggleButton, ToggleButtonGroup, Typography,
  createFilterOptions,
} from "@mui/material";
import { DataGrid } from "@mui/x-data-grid";
import { DatePicker, DateTimePicker, LocalizationProvider, TimePicker } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import dayjs from "dayjs";
import { useState } from "react";
import { accounts, colours, countries, inDialog, render, save, shown, useCities, useForm } from "./page.jsx";
import { VirtualList } from "./virtual.jsx";

const items = (options) => options.map(({ label, value }) => <MenuItem key={value} value={value}>{label}</MenuItem>);
const input = (label) => (params) => <TextField {...params} label={label} />;

function City({ value, set }) {
  const [cities, search] = useCities();
  return <Autocomplete options={cities} filterOptions={(all) => all} value={value} onChange={(_, city) => set(city)}
    onInputChange={(_, text) => search(text)} renderInput={input("City")} />;
}

function Town({ set }) {
  const [cities, search] = useCities();
  return <Autocomplete freeSolo options={cities.map(({ label }) => label)} renderInput={input("Town")}
    onInputChange={(_, text) => { search(text); set(text); }} />;
}

const filter = createFilterOptions();
const orAdd = (options, state) => [...filter(options, state), { label: `Add "${state.inputValue}"`, value: "new" }];

const columns = [
  { field: "id", headerName: "Item" },
  { field: "note", headerName: "Note", editable: true },
  { field: "qty", headerName: "Quantity", type: "number", editable: true, valueSetter: (qty, row) => ({ ...row, qty: Math.min(qty, 99) }) },
  { field: "unit", headerName: "Unit", type: "singleSelect", valueOptions: ["Box", "Piece"], editable: true },
];

const fields = {
  name: ({ value, set }) => <TextField label="Name" value={value ?? ""} onChange={(e) => set(e.target.value)} />,
  origin: ({ value, set }) => (
    <FormControl>
      <InputLabel id="origin-label">Origin</InputLabel>
      <Select labelId="origin-label" id="origin" label="Origin" value={value} onChange={(e) => set(e.target.value)}>{items(countries)}</Select>
    </FormControl>
  ),
  paints: ({ value, set }) => (
    <FormControl>
      <InputLabel id="paints-label">Paints</InputLabel>
      <Select multiple labelId="paints-label" label="Paints" value={value} onChange={(e) => set(e.target.value)}
        renderValue={(chosen) => chosen.map((code) => colours.find((c) => c.value === code).label).join(", ")}>
        {colours.map((c) => <MenuItem key={c.value} value={c.value}><Checkbox checked={value.includes(c.value)} /><ListItemText primary={c.label} /></MenuItem>)}
      </Select>
    </FormControl>
  ),
  country: ({ value, set }) => <Autocomplete options={countries} value={value} onChange={(_, v) => set(v)} renderInput={input("Country")} />,
  account: ({ value, set }) => <Autocomplete disableListWrap options={accounts} value={value} onChange={(_, v) => set(v)}
    slotProps={{ listbox: { component: VirtualList } }} renderInput={input("Account")} />,
  colours: ({ value, set }) => <Autocomplete multiple filterSelectedOptions options={colours} value={value} onChange={(_, v) => set(v)} renderInput={input("Colours")} />,
  brand: ({ value, set }) => <Autocomplete options={countries} filterOptions={orAdd} value={value} onChange={(_, v) => set(v)} renderInput={input("Brand")} />,
  city: City,
  town: Town,
  due: ({ value, set }) => <DatePicker label="Due" format="DD-MM-YYYY" value={value} onChange={set} />,
  start: ({ value, set }) => <DatePicker label="Start" value={value} onChange={set} />,
  workday: ({ value, set }) => <DatePicker label="Workday" format="MMMM D, YYYY" value={value} onChange={set} />,
  born: ({ value, set }) => <DatePicker label="Born" format="DD/MM/YYYY" slotProps={{ field: { readOnly: true } }} value={value} onChange={set} />,
  opens: ({ value, set }) => <TimePicker label="Opens" value={value} onChange={set} />,
  closes: ({ value, set }) => <TimePicker label="Closes" ampm={false} value={value} onChange={set} />,
  meeting: ({ value, set }) => <DateTimePicker label="Meeting" value={value} onChange={set} />,
  size: ({ value, set }) => (
    <FormControl>
      <FormLabel id="size-label">Size</FormLabel>
      <RadioGroup aria-labelledby="size-label" name="size" value={value} onChange={(e) => set(e.target.value)}>
        <FormControlLabel value="s" control={<Radio />} label="Small" />
        <FormControlLabel value="l" control={<Radio />} label="Large" />
      </RadioGroup>
    </FormControl>
  ),
  box: ({ value, set }) => (
    <ToggleButtonGroup exclusive aria-label="Box" value={value} onChange={(_, v) => set(v)}>
      <ToggleButton value="s">Small</ToggleButton>
      <ToggleButton value="l">Large</ToggleButton>
    </ToggleButtonGroup>
  ),
  active: ({ value, set }) => <FormControlLabel control={<Switch checked={value} onChange={(e) => set(e.target.checked)} />} label="Active" />,
  share: ({ value, set }) => (
    <div>
      <Typography id="share-label">Share</Typography>
      <Slider aria-labelledby="share-label" step={5} value={value} onChange={(_, v) => set(v)} />
    </div>
  ),
  band: ({ value, set }) => <Slider getAriaLabel={() => "Band"} value={value} onChange={(_, v) => set(v)} />,
  lines: ({ value, set }) => (
    <div style={{ height: 260 }}>
      <DataGrid rows={value} columns={columns} processRowUpdate={(row) => { set(value.map((old) => (old.id === row.id ? row : old))); return row; }} />
    </div>
  ),
};

const initial = {
  origin: "c2", paints: ["c1", "c2"], colours: [colours[1], colours[2]], start: dayjs("2027-01-01"), box: "s", active: false, share: 20,
  band: [10, 20], lines: [{ id: "Bolt", note: "", qty: 1, unit: "Box" }, { id: "Nut", note: "old", qty: 2, unit: "Box" }],
};
const formats = { opens: "HH:mm", closes: "HH:mm", meeting: "YYYY-MM-DD HH:mm" };
const written = (value, name) =>
  dayjs.isDayjs(value) ? value.format(formats[name] ?? "YYYY-MM-DD") : value?.map?.((one) => written(one)) ?? value?.value ?? value;

function App() {
  const [values, set] = useForm(initial);
  const [open, setOpen] = useState(true);
  const submit = (e) => {
    e.preventDefault();
    save(Object.fromEntries(shown.map((name) => [name, written(values[name], name)])));
  };
  const body = (
    <Stack component="form" spacing={2} sx={{ width: 500, pt: 1 }} onSubmit={submit}>
      {shown.map((name) => {
        const Field = fields[name];
        return <Field key={name} value={values[name]} set={(value) => set(name, value)} />;
      })}
      <Button type="submit">Save</Button>
    </Stack>
  );
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      {inDialog ? <Dialog open={open} onClose={() => setOpen(false)}><DialogTitle>New order</DialogTitle><DialogContent>{body}</DialogContent></Dialog> : body}
    </LocalizationProvider>
  );
}

render(<App />);
