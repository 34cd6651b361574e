// A catalogue of products, with react-admin's defaults. So a change says "Element updated" at once, and is sent only
// when the offer to undo it has gone.
import jsonServerProvider from "ra-data-json-server";
import {
  Admin, BooleanField, BooleanInput, Create, DataTable, DateField, DateInput, Edit, List, NumberInput, ReferenceField,
  ReferenceInput, Resource, SearchInput, SimpleForm, TextInput, fetchUtils, required,
} from "react-admin";
import { createRoot } from "react-dom/client";

const dataProvider = jsonServerProvider("/api", (url, options) =>
  fetchUtils.fetchJson(url, { ...options, user: { authenticated: true, token: localStorage.getItem("token") } }),
);

const authProvider = {
  async login(credentials) {
    const { json } = await fetchUtils.fetchJson("/api/login", { method: "POST", body: JSON.stringify(credentials) });
    localStorage.setItem("token", json.token);
  },
  async logout() {
    localStorage.removeItem("token");
  },
  async checkAuth() {
    if (!localStorage.getItem("token")) throw new Error();
  },
  async checkError({ status }) {
    if (status === 401) throw new Error();
  },
};

const ProductList = () => (
  <List filters={[<SearchInput source="q" alwaysOn />]}>
    <DataTable>
      <DataTable.Col source="reference" />
      <DataTable.Col source="name" />
      <DataTable.NumberCol source="price" />
      <DataTable.Col source="category_id">
        <ReferenceField source="category_id" reference="categories" link={false} />
      </DataTable.Col>
      <DataTable.Col source="available_from" field={DateField} />
      <DataTable.Col source="active" field={BooleanField} />
    </DataTable>
  </List>
);

const ProductForm = () => (
  <SimpleForm>
    <TextInput source="reference" validate={required()} />
    <TextInput source="name" validate={required()} />
    <NumberInput source="price" />
    <ReferenceInput source="category_id" reference="categories" />
    <DateInput source="available_from" />
    <BooleanInput source="active" />
    <TextInput source="note" multiline />
  </SimpleForm>
);

const ProductEdit = () => (
  <Edit>
    <ProductForm />
  </Edit>
);

const ProductCreate = () => (
  <Create>
    <ProductForm />
  </Create>
);

createRoot(document.getElementById("root")).render(
  <Admin dataProvider={dataProvider} authProvider={authProvider} requireAuth disableTelemetry>
    <Resource name="products" list={ProductList} edit={ProductEdit} create={ProductCreate} />
    <Resource name="categories" recordRepresentation="name" />
  </Admin>,
);
