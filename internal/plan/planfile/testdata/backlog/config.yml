project_name: "Shop"
statuses: ["To Do", "Doing", "Shipped"]
