//! The kinds of node, and the roles of children, that the scan tells apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    // Names and types.
    Identifier,
    Qualified,
    Template,
    TemplateArguments,
    TypeDescriptor,
    Primitive,
    Auto,
    Decltype,
    /// Such as `static` or `const`.
    Specifier,
    // Declarations.
    Namespace,
    Class,
    Bases,
    Enum,
    Alias,
    Typedef,
    TemplateDeclaration,
    TemplateParameters,
    TypeParameter,
    Function,
    Declaration,
    MemberDeclaration,
    Parameters,
    Parameter,
    OptionalParameter,
    VariadicParameter,
    InitDeclarator,
    PointerDeclarator,
    ReferenceDeclarator,
    ArrayDeclarator,
    FunctionDeclarator,
    VariadicDeclarator,
    Bindings,
    TrailingReturn,
    MemberInitializer,
    // Statements.
    Block,
    ExpressionStatement,
    If,
    Else,
    Switch,
    Case,
    Label,
    Condition,
    For,
    RangeFor,
    While,
    Return,
    Break,
    // Expressions.
    Call,
    Arguments,
    Member,
    Subscript,
    Lambda,
    Binary,
    Unary,
    /// `*x` and `&x`.
    Pointer,
    Update,
    Assignment,
    Conditional,
    Comma,
    Cast,
    New,
    /// `T{…}`.
    BracedValue,
    BracedList,
    Parenthesized,
    PackExpansion,
    /// Such as `sizeof`.
    Unevaluated,
    This,
    Literal,
    String,
    /// Has no node of its own: its children take its place.
    Transparent,
    Error,
    Other,
}

impl Kind {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "identifier"
            | "field_identifier"
            | "type_identifier"
            | "namespace_identifier"
            | "operator_name"
            | "destructor_name" => Self::Identifier,
            "qualified_identifier" => Self::Qualified,
            "template_function" | "template_method" | "template_type" => Self::Template,
            "template_argument_list" => Self::TemplateArguments,
            "type_descriptor" => Self::TypeDescriptor,
            "primitive_type" | "sized_type_specifier" => Self::Primitive,
            "placeholder_type_specifier" => Self::Auto,
            "decltype" => Self::Decltype,
            "storage_class_specifier" | "type_qualifier" | "virtual_specifier" => Self::Specifier,
            "namespace_definition" => Self::Namespace,
            "class_specifier" | "struct_specifier" | "union_specifier" => Self::Class,
            "base_class_clause" => Self::Bases,
            "enum_specifier" => Self::Enum,
            "alias_declaration" => Self::Alias,
            "type_definition" => Self::Typedef,
            "template_declaration" => Self::TemplateDeclaration,
            "template_parameter_list" => Self::TemplateParameters,
            "type_parameter_declaration"
            | "optional_type_parameter_declaration"
            | "variadic_type_parameter_declaration" => Self::TypeParameter,
            "function_definition" => Self::Function,
            "declaration" => Self::Declaration,
            "field_declaration" => Self::MemberDeclaration,
            "parameter_list" => Self::Parameters,
            "parameter_declaration" => Self::Parameter,
            "optional_parameter_declaration" => Self::OptionalParameter,
            "variadic_parameter_declaration" => Self::VariadicParameter,
            "init_declarator" => Self::InitDeclarator,
            "pointer_declarator" | "abstract_pointer_declarator" | "pointer_type_declarator" => {
                Self::PointerDeclarator
            }
            "reference_declarator" | "abstract_reference_declarator" => Self::ReferenceDeclarator,
            "array_declarator" => Self::ArrayDeclarator,
            "function_declarator" | "abstract_function_declarator" => Self::FunctionDeclarator,
            "variadic_declarator" => Self::VariadicDeclarator,
            "structured_binding_declarator" => Self::Bindings,
            "trailing_return_type" => Self::TrailingReturn,
            "field_initializer" => Self::MemberInitializer,
            "compound_statement" => Self::Block,
            "expression_statement" => Self::ExpressionStatement,
            "if_statement" => Self::If,
            "else_clause" => Self::Else,
            "switch_statement" => Self::Switch,
            "case_statement" => Self::Case,
            "labeled_statement" => Self::Label,
            "condition_clause" => Self::Condition,
            "for_statement" => Self::For,
            "for_range_loop" => Self::RangeFor,
            "while_statement" | "do_statement" => Self::While,
            "return_statement" => Self::Return,
            "break_statement" => Self::Break,

            "call_expression" => Self::Call,
            "argument_list" | "subscript_argument_list" => Self::Arguments,
            "field_expression" => Self::Member,
            "subscript_expression" => Self::Subscript,
            "lambda_expression" => Self::Lambda,
            "binary_expression" => Self::Binary,
            "unary_expression" => Self::Unary,
            "pointer_expression" => Self::Pointer,
            "update_expression" => Self::Update,
            "assignment_expression" => Self::Assignment,
            "conditional_expression" => Self::Conditional,
            "comma_expression" => Self::Comma,
            "cast_expression" => Self::Cast,
            "new_expression" => Self::New,
            "compound_literal_expression" => Self::BracedValue,
            "initializer_list" => Self::BracedList,
            "parenthesized_expression" => Self::Parenthesized,
            "parameter_pack_expansion" | "fold_expression" => Self::PackExpansion,
            "sizeof_expression" | "noexcept" | "static_assert_declaration" => Self::Unevaluated,
            "this" => Self::This,
            "number_literal" | "char_literal" | "true" | "false" | "null" => Self::Literal,
            "string_literal" | "concatenated_string" | "user_defined_literal" => Self::String,
            "dependent_name" | "dependent_type" | "init_statement" => Self::Transparent,
            "ERROR" => Self::Error,
            _ => Self::Other,
        }
    }

    /// Whether its parts are of no interest.
    pub(super) fn is_leaf(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Identifier | Primitive | Auto | Specifier | Literal | String
        )
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::For | Self::RangeFor | Self::While)
    }

    pub fn is_parameter(self) -> bool {
        use Kind::*;
        matches!(self, Parameter | OptionalParameter | VariadicParameter)
    }

    /// Whether it has a body and parameters of its own.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Lambda)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    None,
    Type,
    Declarator,
    /// An initializer, a default, or what is cast.
    Value,
    Function,
    Arguments,
    /// What a member, a subscript or a unary operator is applied to.
    Operand,
    Name,
    Scope,
    Left,
    /// Also the range of a range-for.
    Right,
    /// Also the first branch of `if` and `?:`.
    Body,
    Alternative,
    Condition,
    Initializer,
    Parameters,
}

impl Field {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "type" => Self::Type,
            "declarator" => Self::Declarator,
            "value" | "default_value" => Self::Value,
            "function" => Self::Function,
            "arguments" | "indices" => Self::Arguments,
            "argument" => Self::Operand,
            "name" | "field" => Self::Name,
            "scope" => Self::Scope,
            "left" => Self::Left,
            "right" => Self::Right,
            "body" | "consequence" => Self::Body,
            "alternative" => Self::Alternative,
            "condition" => Self::Condition,
            "initializer" => Self::Initializer,
            "parameters" => Self::Parameters,
            _ => Self::None,
        }
    }
}
