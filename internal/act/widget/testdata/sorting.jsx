import { DndContext, PointerSensor, closestCenter, useSensor, useSensors } from "@dnd-kit/core";
import { SortableContext, arrayMove, useSortable, verticalListSortingStrategy } from "@dnd-kit/sortable";
import { CSS } from "@dnd-kit/utilities";
import { render, save, shown, useForm } from "./page.jsx";

const card = { padding: 12, margin: 4, border: "1px solid", width: 300, listStyle: "none" };

function Item({ id, handle }) {
  const { attributes, listeners, setNodeRef, transform, transition } = useSortable({ id });
  const style = { ...card, transform: CSS.Transform.toString(transform), transition };
  return handle ? <li ref={setNodeRef} style={style}><button type="button" style={{ cursor: "grab" }} {...attributes} {...listeners}>⠿</button> {id}</li> :
    <li ref={setNodeRef} style={style} {...attributes} {...listeners}>{id}</li>;
}

function Sortable({ value, set, handle, activationConstraint, locked }) {
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint }));
  const drop = ({ active, over }) => over && !locked && set(arrayMove(value, value.indexOf(active.id), value.indexOf(over.id)));
  return (
    <DndContext sensors={sensors} collisionDetection={closestCenter} onDragEnd={drop}>
      <SortableContext items={value} strategy={verticalListSortingStrategy}>
        <ul>{value.map((id) => <Item key={id} id={id} handle={handle} />)}</ul>
      </SortableContext>
    </DndContext>
  );
}

function Native({ value, set }) {
  return (
    <ul>
      {value.map((id, i) => (
        <li key={id} style={card} draggable onDragStart={(e) => e.dataTransfer.setData("text/plain", i)} onDragOver={(e) => e.preventDefault()}
          onDrop={(e) => set(arrayMove(value, Number(e.dataTransfer.getData("text/plain")), i))}>{id}</li>
      ))}
    </ul>
  );
}

const fields = {
  plain: [Sortable],
  handles: [Sortable, { handle: true }],
  held: [Sortable, { activationConstraint: { delay: 250, tolerance: 5 } }],
  locked: [Sortable, { locked: true }],
  native: [Native],
};

function App() {
  const [values, set] = useForm({ [shown[0]]: ["Plan", "Build", "Test", "Ship"] });
  const [List, props] = fields[shown[0]];
  return (
    <form onSubmit={(e) => { e.preventDefault(); save(values); }}>
      <List value={values[shown[0]]} set={(order) => set(shown[0], order)} {...props} />
      <button>Save</button>
    </form>
  );
}

render(<App />);
