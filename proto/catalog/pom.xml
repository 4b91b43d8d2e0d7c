<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-proto-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-catalog</artifactId>
  <description>The definitions of MLIR's ops, for the server's checks and the SDK's generator.</description>

  <properties>
    <kiln.module>dev.kiln.catalog</kiln.module>
    <kiln.unpublished>false</kiln.unpublished>
    <kiln.undocumented>true</kiln.undocumented>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-proto</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-catalog-generator</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>${project.build.directory}/generated-resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-resources</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>dev.kiln.internal.catalog.generator.CatalogGenerator</mainClass>
              <classpathScope>compile</classpathScope>
              <arguments>
                <argument>${project.build.directory}/generated-resources/dev/kiln/internal/catalog</argument>
                <argument>${project.build.directory}/catalog.stamp</argument>
                <argument>${project.basedir}/src/main/tablegen</argument>
                <argument>${project.basedir}/../catalog-generator/src/main</argument>
                <argument>${project.basedir}/../api/src/main/protobuf/kiln/internal/v1/catalog.proto</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
