import { DndContext, PointerSensor, useSensor, useSensors } from "@dnd-kit/core";
import { SortableContext, arrayMove, useSortable, verticalListSortingStrategy } from "@dnd-kit/sortable";
import { CSS } from "@dnd-kit/utilities";
import {
  AutoComplete, Button, Cascader, Checkbox, DatePicker, Form, Input, InputNumber, Modal, Radio, Segmented, Select, Slider, Switch,
  Table, TimePicker, TreeSelect,
} from "antd";
import dayjs from "dayjs";
import { useState } from "react";
import { accounts, colours, countries, inDialog, render, save, shown, useCities } from "./page.jsx";

const tree = (label, ...children) => ({ label, value: label.toLowerCase(), ...(children.length && { children }) });
const regions = [
  tree("Europe", tree("Norway", tree("Oslo"), tree("Bergen")), tree("Georgia", tree("Tbilisi"), tree("Athens"))),
  tree("America", tree("Georgia", tree("Atlanta"), { label: "Athens", value: "athens-us" })),
];
const sizes = [{ label: "Small", value: "s" }, { label: "Large", value: "l" }, { label: "Extra large", value: "xl" }];

function RemoteSelect(props) {
  const [cities, onSearch] = useCities();
  return <Select {...props} showSearch={{ filterOption: false, onSearch }} options={cities} />;
}

function Town(props) {
  const [cities, onSearch] = useCities();
  return <AutoComplete {...props} showSearch={{ onSearch }} options={cities.map(({ label }) => ({ value: label }))} />;
}

function EditableCell({ value, onSave }) {
  const [editing, setEditing] = useState(false);
  const done = (e) => {
    e.preventDefault();
    onSave(e.target.value);
    setEditing(false);
  };
  return editing ? <Input autoFocus defaultValue={value} onPressEnter={done} onBlur={done} /> :
    <div style={{ cursor: "pointer" }} onClick={() => setEditing(true)}>{value}</div>;
}

function Lines({ value, onChange }) {
  const cell = (qty, line) => <EditableCell value={qty} onSave={(qty) => onChange(value.map((l) => (l === line ? { ...l, qty } : l)))} />;
  return <Table rowKey="item" pagination={false} dataSource={value}
    columns={[{ title: "Item", dataIndex: "item" }, { title: "Quantity", dataIndex: "qty", render: cell }]} />;
}

function SortableRow(props) {
  const { attributes, listeners, setNodeRef, transform, transition } = useSortable({ id: props["data-row-key"] });
  const style = { ...props.style, transform: CSS.Translate.toString(transform), transition, cursor: "move" };
  return <tr {...props} ref={setNodeRef} style={style} {...attributes} {...listeners} />;
}

function Order({ value, onChange }) {
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { distance: 1 } }));
  const drop = ({ active, over }) => over && onChange(arrayMove(value, value.indexOf(active.id), value.indexOf(over.id)));
  return (
    <DndContext sensors={sensors} onDragEnd={drop}>
      <SortableContext items={value} strategy={verticalListSortingStrategy}>
        <Table rowKey="name" pagination={false} components={{ body: { row: SortableRow } }}
          dataSource={value.map((name) => ({ name }))} columns={[{ title: "Stage", dataIndex: "name" }]} />
      </SortableContext>
    </DndContext>
  );
}

// Each field has its label, its control, its first value and the format in which it is sent.
const fields = {
  name: ["Name", <Input />],
  amount: ["Amount", <InputNumber max={100} />],
  country: ["Country", <Select showSearch={{ optionFilterProp: "label" }} placeholder="Select a country" options={countries} />],
  origin: ["Origin", <Select showSearch allowClear options={countries} />, "c2"], // searches the codes, not the labels
  account: ["Account", <Select options={accounts} />, "c600"],
  colours: ["Colours", <Select mode="multiple" allowClear options={colours} />, ["c1", "c2"]],
  ledgers: ["Ledgers", <Select mode="multiple" showSearch={{ optionFilterProp: "label" }} options={accounts} />, ["c900"]],
  city: ["City", <RemoteSelect />],
  town: ["Town", <Town />],
  region: ["Region", <Cascader options={regions} placeholder="Please select" />, ["europe", "norway", "oslo"]],
  branch: ["Branch", <Cascader options={regions} showSearch />],
  office: ["Office", <TreeSelect treeData={regions.slice(0, 1)} />],
  due: ["Due", <DatePicker format="DD-MM-YYYY" />, undefined, "YYYY-MM-DD"],
  start: ["Start", <DatePicker format="MM/DD/YYYY" />, dayjs("2027-01-01"), "YYYY-MM-DD"],
  born: ["Born", <DatePicker format="DD/MM/YYYY" inputReadOnly />, undefined, "YYYY-MM-DD"],
  workday: ["Workday", <DatePicker format="MMM D, YYYY" disabledDate={(day) => day.day() === 0} />, undefined, "YYYY-MM-DD"],
  stay: ["Stay", <DatePicker.RangePicker format="DD/MM/YYYY" />, undefined, "YYYY-MM-DD"],
  opens: ["Opens", <TimePicker use12Hours format="h:mm A" />, undefined, "HH:mm"],
  closes: ["Closes", <TimePicker format="HH:mm" inputReadOnly />, undefined, "HH:mm"],
  meeting: ["Meeting", <DatePicker showTime format="DD/MM/YYYY HH:mm" />, undefined, "YYYY-MM-DD HH:mm"],
  size: ["Size", <Radio.Group options={sizes} />],
  box: ["Box", <Radio.Group optionType="button" options={sizes} />, "s"],
  cup: ["Cup", <Segmented options={sizes} />, "s"],
  stock: ["Stock", <Checkbox.Group options={sizes} />, ["s"]],
  active: ["Active", <Switch />, false],
  share: ["Share", <Slider step={5} />, 20],
  band: ["Band", <Slider range />, [10, 20]],
  lines: ["Lines", <Lines />, [{ item: "Bolt", qty: "1" }, { item: "Nut", qty: "2" }]],
  order: ["Order", <Order />, ["Plan", "Build", "Test", "Ship"]],
};

const written = (value, format) => (!format || !value ? value ?? null : value.map?.((day) => day.format(format)) ?? value.format(format));

function App() {
  const [form] = Form.useForm();
  const [open, setOpen] = useState(true);
  const finish = (values) => save(Object.fromEntries(shown.map((name) => [name, written(values[name], fields[name][3])])));
  // As with a country and its cities, the choice of an origin clears what depends on it.
  const changed = (values) => "origin" in values && form.setFieldsValue({ country: undefined, due: undefined });
  const body = (
    <Form form={form} labelCol={{ span: 6 }} wrapperCol={{ span: 16 }} style={{ maxWidth: 600 }} onFinish={finish} onValuesChange={changed}
      initialValues={Object.fromEntries(shown.map((name) => [name, fields[name][2]]))}>
      {shown.map((name) => <Form.Item key={name} name={name} label={fields[name][0]}>{fields[name][1]}</Form.Item>)}
      <Form.Item label={null}><Button type="primary" htmlType="submit">Save</Button></Form.Item>
    </Form>
  );
  return inDialog ? <Modal title="New order" open={open} onCancel={() => setOpen(false)} footer={null}>{body}</Modal> : body;
}

render(<App />);
